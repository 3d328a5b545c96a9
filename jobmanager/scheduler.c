#include "jobmanager/scheduler.h"

bool scheduler_place(uint32_t *free_slots, uint32_t taskmanager_count, uint32_t wanted, uint32_t reserved,
                     uint32_t *placement) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < taskmanager_count; i++) total += free_slots[i];
    if (total < (uint64_t)wanted + reserved) return false;

    uint32_t *taken = weir_alloc(taskmanager_count, sizeof *taken);
    for (uint32_t slot = 0; slot < wanted; slot++) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < taskmanager_count; i++) {
            bool better = taken[i] != taken[best] ? taken[i] < taken[best] : free_slots[i] > free_slots[best];
            if (free_slots[i] && (better || !free_slots[best])) best = i;
        }
        placement[slot] = best;
        taken[best]++;
        free_slots[best]--;
    }
    free(taken);
    return true;
}
