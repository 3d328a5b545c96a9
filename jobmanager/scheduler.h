/* Chooses the TaskManagers for a job's slots. Pure. */
#ifndef JOBMANAGER_SCHEDULER_H
#define JOBMANAGER_SCHEDULER_H

#include "weir/memory.h"

/* Spreads `wanted` slots evenly over the TaskManagers, preferring those with most free. Writes each slot's TaskManager
 * to placement and lowers free_slots. Does neither, and returns false, unless `reserved` more would stay free. */
bool scheduler_place(uint32_t *free_slots, uint32_t taskmanager_count, uint32_t wanted, uint32_t reserved,
                     uint32_t *placement);

#endif
