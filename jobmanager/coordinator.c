#include "jobmanager/coordinator.h"

/* Keeps a demand from spinning against a full disk. */
#define STORE_RETRY_MS 1000

static void become_idle(coordinator *c, int64_t now_ms) {
    c->phase = COORDINATOR_IDLE;
    c->due_ms = WEIR_MAX(c->started_ms + c->interval_ms, now_ms + c->min_pause_ms);
}

static uint64_t abort_checkpoint(coordinator *c, int64_t now_ms) {
    c->demanded |= c->serves_demand;
    become_idle(c, now_ms);
    return c->checkpoint;
}

static uint64_t trigger(coordinator *c, int64_t now_ms) {
    c->phase = COORDINATOR_COLLECTING;
    c->started_ms = now_ms;
    c->serves_demand = c->demanded;
    c->demanded = false;
    roll_call_start(&c->acknowledgements, c->task_count);
    return ++c->checkpoint;
}

static coordinator_actions advance_checkpoint(coordinator *c, coordinator_event event) {
    coordinator_actions actions = {0};
    if (event.kind == COORDINATOR_ACKNOWLEDGED && c->phase == COORDINATOR_COLLECTING) {
        if (!roll_call_answer(&c->acknowledgements, event.task)) return actions;
        c->phase = COORDINATOR_STORING;
        actions.store = c->checkpoint;
    } else if (event.kind == COORDINATOR_STORED && c->phase == COORDINATOR_STORING) {
        c->phase = COORDINATOR_COMMITTING;
        actions.commit = c->checkpoint;
    } else if (event.kind == COORDINATOR_NOT_STORED && c->phase == COORDINATOR_STORING) {
        c->rest_until_ms = event.now_ms + STORE_RETRY_MS;
        actions.abort = abort_checkpoint(c, event.now_ms);
    } else if (event.kind == COORDINATOR_COMMITTED && c->phase == COORDINATOR_COMMITTING) {
        become_idle(c, event.now_ms);
        actions.complete = c->checkpoint;
    }
    return actions;
}

coordinator_actions coordinator_step(coordinator *c, coordinator_event event) {
    coordinator_actions actions = {0};
    switch (event.kind) {
    case COORDINATOR_START:
        c->started_ms = event.now_ms;
        become_idle(c, event.now_ms);
        break;
    case COORDINATOR_STOP:
        c->phase = COORDINATOR_OFF;
        c->demanded = false;
        break;
    case COORDINATOR_DEMAND: c->demanded = true; break;
    case COORDINATOR_TICK:
        if (c->phase == COORDINATOR_COLLECTING && event.now_ms >= coordinator_deadline_ms(c))
            actions.abort = abort_checkpoint(c, event.now_ms);
        break;
    default:
        if (event.checkpoint == c->checkpoint) actions = advance_checkpoint(c, event);
    }
    if (c->phase == COORDINATOR_IDLE && event.now_ms >= coordinator_deadline_ms(c))
        actions.trigger = trigger(c, event.now_ms);
    return actions;
}

int64_t coordinator_deadline_ms(const coordinator *c) {
    if (c->phase == COORDINATOR_COLLECTING) return c->started_ms + c->timeout_ms;
    if (c->phase != COORDINATOR_IDLE) return NO_DEADLINE;
    return c->demanded ? c->rest_until_ms : WEIR_MAX(c->due_ms, c->rest_until_ms);
}

bool coordinator_awaits(const coordinator *c, uint32_t task) {
    return c->phase == COORDINATOR_COLLECTING && roll_call_awaits(&c->acknowledgements, task);
}

void coordinator_free(coordinator *c) {
    roll_call_free(&c->acknowledgements);
}
