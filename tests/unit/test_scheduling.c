/* Where a job's slots go, and when it restarts. */
#include "common/settings.h"
#include "jobmanager/restart_policy.h"
#include "jobmanager/scheduler.h"
#include "unit.h"

static void slots_are_spread_evenly(void **state) {
    (void)state;
    uint32_t free_slots[] = {0, 8, 1, 3}, placement[6];
    assert_true(scheduler_place(free_slots, 4, 6, 0, placement));
    assert_memory_equal(placement, ((uint32_t[]){1, 3, 2, 1, 3, 1}), sizeof placement);
    assert_memory_equal(free_slots, ((uint32_t[]){0, 5, 0, 1}), sizeof free_slots);
}

static void a_job_gets_all_its_slots_or_none(void **state) {
    (void)state;
    uint32_t free_slots[] = {2, 1}, placement[4];
    assert_false(scheduler_place(free_slots, 2, 4, 0, placement));
    assert_false(scheduler_place(free_slots, 2, 2, 2, placement));
    assert_true(scheduler_place(free_slots, 2, 3, 0, placement));
}

/* words: keys after "restart-strategy." and their values. failures: pairs of a time and the delay that it must get. */
static void assert_delays(const char *const *words, const int64_t (*failures)[2], size_t count) {
    weir_options settings = {.table = settings_table};
    for (; *words; words += 2) {
        weir_property property = {.key = weir_format("restart-strategy.%s", words[0]), .value = (char *)words[1]};
        weir_error err;
        assert_ok(settings_set(&settings, &property, &err), &err);
        free(property.key);
    }
    restart_policy policy = restart_policy_from(&settings, 1);
    for (size_t i = 0; i < count; i++) assert_int_equal(restart_policy_next(&policy, failures[i][0]), failures[i][1]);
    restart_policy_free(&policy);
    options_free(&settings);
}

static void the_default_delay_doubles_to_a_limit_and_is_forgotten(void **state) {
    (void)state;
    const char *words[] = {"exponential-delay.jitter-factor", "0", "exponential-delay.max-backoff", "1200ms", NULL};
    const int64_t failures[][2] = {{0, 250}, {300, 500}, {900, 1000}, {2000, 1200}, {63199, 1200}, {124399, 250}};
    assert_delays(words, failures, WEIR_COUNT(failures));
}

static void a_fixed_delay_runs_out_of_attempts(void **state) {
    (void)state;
    const char *words[] = {"type", "fixed-delay", "fixed-delay.attempts", "2", "fixed-delay.delay", "3 s", NULL};
    const int64_t failures[][2] = {{0, 3000}, {1000000, 3000}, {9000000, RESTART_NEVER}};
    assert_delays(words, failures, WEIR_COUNT(failures));
}

static void a_failure_rate_counts_only_recent_failures(void **state) {
    (void)state;
    const char *words[] = {"type", "failure-rate", "failure-rate.max-failures-per-interval", "2", NULL};
    const int64_t failures[][2] = {{0, 1000}, {30000, 1000}, {60000, 1000}, {89999, RESTART_NEVER}};
    assert_delays(words, failures, WEIR_COUNT(failures));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_are_spread_evenly),
        cmocka_unit_test(a_job_gets_all_its_slots_or_none),
        cmocka_unit_test(the_default_delay_doubles_to_a_limit_and_is_forgotten),
        cmocka_unit_test(a_fixed_delay_runs_out_of_attempts),
        cmocka_unit_test(a_failure_rate_counts_only_recent_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
