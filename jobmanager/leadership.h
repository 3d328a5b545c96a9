/* Wins and keeps the lease on a storage that several JobManagers share.
 *
 * No stored state relies on a clock: the storage refuses an old epoch's writes. The clocks only see to it that a leader
 * has stepped down by the time that a standby takes over. */
#ifndef JOBMANAGER_LEADERSHIP_H
#define JOBMANAGER_LEADERSHIP_H

#include "common/worker.h"
#include "jobmanager/store.h"

typedef struct leadership leadership;

typedef enum {
    LEADERSHIP_STANDBY,
    LEADERSHIP_LEADING,
    LEADERSHIP_LOST,   /* for good: whoever had it must stop all that it does, and may then start anew */
    LEADERSHIP_BROKEN, /* the storage cannot be used, which has been logged */
    LEADERSHIP_RESIGNED,
} leadership_state;

/* Calls lead at most once, with the storage's epoch set. lead takes the records. */
leadership *leadership_start(uv_loop_t *loop, postbox *box, storage *s, int64_t duration_ms,
                             void (*lead)(void *owner, job_record *records, size_t count), void *owner);
leadership_state leadership_state_of(const leadership *l);
/* Gives the lease back, so that a standby need not wait. Returns whether that is done; call it until it is. */
bool leadership_resign(leadership *l);
/* Only once it has resigned. NULL is allowed. */
void leadership_free(leadership *l);

#endif
