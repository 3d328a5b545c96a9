/* Flink's restart strategies: whether a job restarts after a failure, and how soon. Pure. */
#ifndef JOBMANAGER_RESTART_POLICY_H
#define JOBMANAGER_RESTART_POLICY_H

#include "weir/options.h"

#define RESTART_NEVER (-1)

typedef struct {
    int64_t first_delay_ms, max_delay_ms;
    double multiplier, jitter;
    int64_t max_failures;
    int64_t window_ms;      /* failure-rate: only failures this recent count. Otherwise 0. */
    int64_t reset_after_ms; /* exponential-delay: running this long forgets earlier failures. Otherwise negative. */

    int64_t failures, restarted_ms;
    double delay_ms;
    int64_t *recent_ms; /* the failures within the window */
    size_t recent_count;
    unsigned random;
} restart_policy;

restart_policy restart_policy_from(const weir_options *settings, unsigned seed);
void restart_policy_free(restart_policy *policy);
/* Notes a failure. Returns the delay before restarting, or RESTART_NEVER. */
int64_t restart_policy_next(restart_policy *policy, int64_t now_ms);

#endif
