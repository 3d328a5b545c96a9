#include "jobmanager/coordinator.h"
#include "unit.h"

static coordinator_actions step(coordinator *c, int kind, int64_t now_ms, uint64_t checkpoint, uint32_t task) {
    return coordinator_step(c, (coordinator_event){kind, now_ms, checkpoint, task});
}

/* With checkpoint 1 in flight since time 100, for two tasks. */
static int begin(void **state) {
    coordinator *c = *state = weir_alloc(1, sizeof *c);
    *c = (coordinator){.interval_ms = 100, .min_pause_ms = 30, .timeout_ms = 500, .task_count = 2};
    step(c, COORDINATOR_START, 0, 0, 0);
    assert_int_equal(step(c, COORDINATOR_TICK, 99, 0, 0).trigger, 0);
    assert_int_equal(step(c, COORDINATOR_TICK, 100, 0, 0).trigger, 1);
    return 0;
}

static int end(void **state) {
    coordinator_free(*state);
    free(*state);
    return 0;
}

static coordinator_actions complete_first(coordinator *c, int64_t now_ms) {
    assert_int_equal(step(c, COORDINATOR_ACKNOWLEDGED, now_ms, 1, 1).store, 0);
    assert_int_equal(step(c, COORDINATOR_ACKNOWLEDGED, now_ms, 1, 1).store, 0);
    assert_int_equal(step(c, COORDINATOR_ACKNOWLEDGED, now_ms, 1, 0).store, 1);
    assert_int_equal(step(c, COORDINATOR_STORED, now_ms, 1, 0).commit, 1);
    coordinator_actions actions = step(c, COORDINATOR_COMMITTED, now_ms, 1, 0);
    assert_int_equal(actions.complete, 1);
    return actions;
}

static void the_interval_counts_from_the_start(void **state) {
    complete_first(*state, 110);
    assert_int_equal(coordinator_deadline_ms(*state), 200);
}

static void a_slow_checkpoint_is_followed_by_the_pause(void **state) {
    assert_int_equal(step(*state, COORDINATOR_TICK, 300, 0, 0).trigger, 0);
    complete_first(*state, 400);
    assert_int_equal(coordinator_deadline_ms(*state), 430);
}

static void a_demand_gets_a_checkpoint_that_starts_after_it(void **state) {
    assert_int_equal(step(*state, COORDINATOR_DEMAND, 105, 0, 0).trigger, 0);
    assert_int_equal(complete_first(*state, 110).trigger, 2);
    coordinator_actions on_timeout = step(*state, COORDINATOR_TICK, 610, 0, 0);
    assert_int_equal(on_timeout.abort, 2);
    assert_int_equal(on_timeout.trigger, 3);
}

static void late_answers_count_for_no_checkpoint(void **state) {
    step(*state, COORDINATOR_ACKNOWLEDGED, 110, 1, 0);
    assert_int_equal(step(*state, COORDINATOR_TICK, 600, 0, 0).abort, 1);
    assert_int_equal(step(*state, COORDINATOR_ACKNOWLEDGED, 601, 1, 1).store, 0);
    assert_int_equal(step(*state, COORDINATOR_TICK, 630, 0, 0).trigger, 2);
    step(*state, COORDINATOR_ACKNOWLEDGED, 631, 1, 1);
    assert_int_equal(step(*state, COORDINATOR_ACKNOWLEDGED, 631, 2, 0).store, 0);
}

static void a_full_disk_is_not_hammered(void **state) {
    step(*state, COORDINATOR_DEMAND, 100, 0, 0);
    step(*state, COORDINATOR_ACKNOWLEDGED, 110, 1, 0);
    step(*state, COORDINATOR_ACKNOWLEDGED, 110, 1, 1);
    coordinator_actions actions = step(*state, COORDINATOR_NOT_STORED, 120, 1, 0);
    assert_true(actions.abort == 1 && !actions.commit && !actions.trigger);
    assert_int_equal(coordinator_deadline_ms(*state), 1120);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_interval_counts_from_the_start, begin, end),
        cmocka_unit_test_setup_teardown(a_slow_checkpoint_is_followed_by_the_pause, begin, end),
        cmocka_unit_test_setup_teardown(a_demand_gets_a_checkpoint_that_starts_after_it, begin, end),
        cmocka_unit_test_setup_teardown(late_answers_count_for_no_checkpoint, begin, end),
        cmocka_unit_test_setup_teardown(a_full_disk_is_not_hammered, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
