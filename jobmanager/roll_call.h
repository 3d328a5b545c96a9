/* Who of a numbered group has answered, such as the tasks that must acknowledge a checkpoint. {0} waits for nobody. */
#ifndef JOBMANAGER_ROLL_CALL_H
#define JOBMANAGER_ROLL_CALL_H

#include "weir/memory.h"

typedef struct {
    bool *absent;
    uint32_t size, missing;
} roll_call;

static inline void roll_call_start(roll_call *r, uint32_t size) {
    r->absent = weir_realloc(r->absent, size, sizeof *r->absent);
    for (uint32_t i = 0; i < size; i++) r->absent[i] = true;
    r->size = r->missing = size;
}

static inline bool roll_call_awaits(const roll_call *r, uint32_t number) {
    return number < r->size && r->absent[number];
}

/* Returns whether this answer was the last one missing. A repeated or unknown one changes nothing. */
static inline bool roll_call_answer(roll_call *r, uint32_t number) {
    if (!roll_call_awaits(r, number)) return false;
    r->absent[number] = false;
    return --r->missing == 0;
}

static inline void roll_call_free(roll_call *r) {
    free(r->absent);
    *r = (roll_call){0};
}

#endif
