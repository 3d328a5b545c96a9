/* The checkpoint coordinator, as a pure state machine: it touches no clock, socket or disk.
 *
 *   idle -> collecting -> storing -> committing -> idle
 *               |            |
 *               +------------+-> aborted, and idle */
#ifndef JOBMANAGER_COORDINATOR_H
#define JOBMANAGER_COORDINATOR_H

#include "jobmanager/roll_call.h"

#define NO_DEADLINE INT64_MAX

typedef struct {
    int64_t interval_ms, min_pause_ms, timeout_ms;
    uint32_t task_count;
    enum {
        COORDINATOR_OFF,
        COORDINATOR_IDLE,
        COORDINATOR_COLLECTING,
        COORDINATOR_STORING,
        COORDINATOR_COMMITTING
    } phase;
    uint64_t checkpoint; /* the one in flight, or the latest. Ids are never used twice. */
    bool demanded;       /* someone waits for a checkpoint that has not started yet */
    bool serves_demand;  /* someone waits for the one in flight */
    int64_t started_ms, due_ms, rest_until_ms;
    roll_call acknowledgements;
} coordinator;

typedef struct {
    enum {
        COORDINATOR_START, /* the tasks run */
        COORDINATOR_STOP,  /* they no longer do */
        COORDINATOR_TICK,
        COORDINATOR_DEMAND,
        COORDINATOR_ACKNOWLEDGED,
        COORDINATOR_STORED,
        COORDINATOR_NOT_STORED,
        COORDINATOR_COMMITTED,
    } kind;
    int64_t now_ms;
    uint64_t checkpoint;
    uint32_t task;
} coordinator_event;

/* Each is a checkpoint's id, or 0 for nothing to do. Carry them out in this order. */
typedef struct {
    uint64_t abort, store, commit, complete, trigger;
} coordinator_actions;

coordinator_actions coordinator_step(coordinator *c, coordinator_event event);
/* When it needs the next COORDINATOR_TICK. */
int64_t coordinator_deadline_ms(const coordinator *c);
/* Whether the checkpoint in flight still lacks this task's snapshot. */
bool coordinator_awaits(const coordinator *c, uint32_t task);
void coordinator_free(coordinator *c);

#endif
