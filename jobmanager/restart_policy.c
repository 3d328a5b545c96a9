#include "jobmanager/restart_policy.h"

#define KEY(name) "restart-strategy." name

restart_policy restart_policy_from(const weir_options *settings, unsigned seed) {
    restart_policy policy = {.multiplier = 1, .reset_after_ms = -1, .random = seed};
    if (weir_option_is(settings, KEY("type"), "fixed-delay|fixeddelay")) {
        policy.max_failures = weir_option_int(settings, KEY("fixed-delay.attempts"));
        policy.first_delay_ms = policy.max_delay_ms = weir_option_int(settings, KEY("fixed-delay.delay"));
    } else if (weir_option_is(settings, KEY("type"), "failure-rate|failurerate")) {
        policy.max_failures = weir_option_int(settings, KEY("failure-rate.max-failures-per-interval"));
        policy.window_ms = weir_option_int(settings, KEY("failure-rate.failure-rate-interval"));
        policy.first_delay_ms = policy.max_delay_ms = weir_option_int(settings, KEY("failure-rate.delay"));
    } else if (weir_option_is(settings, KEY("type"), "exponential-delay|exponentialdelay")) {
        policy.max_failures = weir_option_int(settings, KEY("exponential-delay.attempts-before-reset-backoff"));
        policy.first_delay_ms = weir_option_int(settings, KEY("exponential-delay.initial-backoff"));
        policy.max_delay_ms = weir_option_int(settings, KEY("exponential-delay.max-backoff"));
        policy.multiplier = weir_option_number(settings, KEY("exponential-delay.backoff-multiplier"));
        policy.jitter = weir_option_number(settings, KEY("exponential-delay.jitter-factor"));
        policy.reset_after_ms = weir_option_int(settings, KEY("exponential-delay.reset-backoff-threshold"));
    }
    return policy;
}

void restart_policy_free(restart_policy *policy) {
    free(policy->recent_ms);
    policy->recent_ms = NULL;
}

static int64_t count_failure(restart_policy *policy, int64_t now_ms) {
    if (!policy->window_ms) return policy->failures;
    size_t kept = 0;
    for (size_t i = 0; i < policy->recent_count; i++)
        if (now_ms - policy->recent_ms[i] < policy->window_ms) policy->recent_ms[kept++] = policy->recent_ms[i];
    *WEIR_PUSH(policy->recent_ms, kept) = now_ms;
    policy->recent_count = kept;
    return (int64_t)kept;
}

int64_t restart_policy_next(restart_policy *policy, int64_t now_ms) {
    if (policy->reset_after_ms >= 0 && now_ms - policy->restarted_ms >= policy->reset_after_ms) policy->failures = 0;
    policy->failures++;
    if (count_failure(policy, now_ms) > policy->max_failures) return RESTART_NEVER;

    double longest = (double)policy->max_delay_ms;
    double next = policy->failures == 1 ? (double)policy->first_delay_ms : policy->delay_ms * policy->multiplier;
    policy->delay_ms = WEIR_MIN(next, longest);
    double swing = policy->jitter * (2.0 * rand_r(&policy->random) / RAND_MAX - 1);
    int64_t delay_ms = (int64_t)WEIR_MIN(WEIR_MAX(policy->delay_ms * (1 + swing), 0), longest);
    policy->restarted_ms = now_ms + delay_ms;
    return delay_ms;
}
