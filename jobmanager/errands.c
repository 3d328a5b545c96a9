#include "jobmanager/errands.h"

#include "common/state.h"
#include "jobmanager/hooks.h"

static weir_status admit(errand *e, ledger *l, weir_error *err) {
    WEIR_TRY(ledger_load(l, err));
    weir_status status = hooks_check(l, e->graph, e->control, err);
    control_take_warnings(e->control, &e->data);
    WEIR_TRY(status);
    l->record.graph.size = 0;
    graph_encode(e->graph, &l->record.graph);
    return ledger_save(l, err);
}

static weir_status prepare(errand *e, ledger *l, weir_error *err) {
    /* Sinks fence by the attempt's number, so it must never be given out twice. */
    l->record.attempt = e->attempt;
    WEIR_TRY(ledger_save(l, err));
    WEIR_TRY(hooks_prepare(l, e->control, err));
    e->desk->committed = l->record.status.last_checkpoint;
    unpacker in = {.input = weir_buffer_view(&l->checkpoint)};
    for (state_handle handle; state_next(&in, &handle);)
        if (handle.kind == STATE_KEY_GROUP) state_append(&e->data, &handle);
    return enumerators_open(l, e->control, &e->desk->enumerators, err);
}

static weir_status commit(errand *e, ledger *l, weir_error *err) {
    WEIR_TRY(hooks_commit(l, e->desk->committed, e->control, err));
    e->desk->committed = e->checkpoint;
    return enumerators_checkpoint_complete(e->desk->enumerators, e->checkpoint, err);
}

/* The outcome is stored first, so that after a crash in a hook the job concludes again instead of running again. */
static weir_status conclude(errand *e, ledger *l, weir_error *err) {
    l->concluding_again = l->record.outcome == e->outcome;
    l->record.outcome = e->outcome;
    WEIR_TRY(ledger_save(l, err));
    WEIR_TRY(hooks_conclude(l, e->control, err));
    return ledger_close(l, err);
}

/* After one of these fails, the rest of its attempt's are passed over. */
static weir_status run_for_attempt(errand *e, ledger *l, weir_error *err) {
    if (control_is_cancelled(e->control)) return weir_fail(err, WEIR_CANCELLED, "cancelled");
    enumerators *all = e->desk->enumerators;
    switch (e->kind) {
    case ERRAND_PREPARE: return prepare(e, l, err);
    case ERRAND_REQUEST: return enumerators_request(all, e->node, e->subtask, err);
    case ERRAND_REPORT: return enumerators_report(all, e->node, weir_buffer_view(&e->data), err);
    case ERRAND_SNAPSHOT: return enumerators_snapshot(all, e->checkpoint, &e->data, err);
    default: return commit(e, l, err);
    }
}

void errand_run(work *item) {
    errand *e = (errand *)item;
    ledger *l = &e->desk->ledger;
    l->record.status.restarts = e->status.restarts;
    l->record.status.checkpoints_failed = e->status.checkpoints_failed;
    l->record.status.failure = e->status.failure;
    switch (e->kind) {
    case ERRAND_ADMIT: e->result = admit(e, l, &e->error); break;
    case ERRAND_RECOVER: e->result = ledger_load(l, &e->error); break;
    case ERRAND_STORE: e->result = ledger_complete_checkpoint(l, e->checkpoint, &e->data, &e->error); break;
    case ERRAND_CONCLUDE: e->result = conclude(e, l, &e->error); break;
    case ERRAND_END_ATTEMPT:
        enumerators_close(e->desk->enumerators);
        e->desk->enumerators = NULL;
        break;
    default:
        e->result = run_for_attempt(e, l, &e->error);
        if (e->result != WEIR_OK) control_cancel(e->control);
    }
    if (e->desk->enumerators) e->wishes = enumerators_take_wishes(e->desk->enumerators);
    e->status = l->record.status;
}

void errand_free(errand *e) {
    arena_release(&e->wishes.memory);
    weir_buffer_free(&e->data);
    free(e);
}
