#include "jobmanager/ledger.h"

#include "common/state.h"

static bool has_place_for(const graph *g, const state_handle *handle) {
    for (uint32_t i = 0; i < g->node_count; i++)
        if (weir_bytes_equal(handle->operator_id, weir_bytes_of(g->nodes[i].id))) return true;
    return false;
}

weir_status ledger_load(ledger *l, weir_error *err) {
    const job_status *status = &l->record.status;
    if (!status->last_checkpoint) return WEIR_OK;
    WEIR_TRY(store_read_checkpoint(l->store, &status->id, status->last_checkpoint, &l->checkpoint, err));
    if (weir_option_bool(&l->graph->settings, "execution.state-recovery.ignore-unclaimed-state")) return WEIR_OK;
    unpacker in = {.input = weir_buffer_view(&l->checkpoint)};
    for (state_handle handle; state_next(&in, &handle);) {
        if (has_place_for(l->graph, &handle)) continue;
        weir_error_set(err, (weir_sql_pos){0},
                       "cannot resume: the checkpoint has state for \"%.*s\", which the job lacks",
                       (int)handle.operator_id.size, handle.operator_id.data);
        weir_hint(err,
                  "Keep the tables' names as they were, or start anew with another --state-dir. To drop that state, "
                  "set 'execution.state-recovery.ignore-unclaimed-state' to 'true'.");
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

weir_status ledger_save(ledger *l, weir_error *err) {
    return l->store ? store_write_record(l->store, &l->record, err) : WEIR_OK;
}

weir_status ledger_complete_checkpoint(ledger *l, uint64_t checkpoint, weir_buffer *handles, weir_error *err) {
    job_status *status = &l->record.status, before = *status;
    if (l->store) WEIR_TRY(store_write_checkpoint(l->store, &status->id, checkpoint, weir_buffer_view(handles), err));
    status->last_checkpoint = checkpoint;
    status->last_checkpoint_ms = weir_wall_clock_ms();
    status->checkpoints_completed++;
    weir_status saved = ledger_save(l, err);
    if (saved != WEIR_OK) {
        *status = before;
        return saved;
    }
    weir_buffer_free(&l->checkpoint);
    l->checkpoint = *handles;
    *handles = (weir_buffer){0};
    uint32_t keep = (uint32_t)weir_option_int(&l->graph->settings, "execution.checkpointing.num-retained");
    if (l->store) store_prune_checkpoints(l->store, &status->id, checkpoint, keep);
    return WEIR_OK;
}

weir_status ledger_close(ledger *l, weir_error *err) {
    bool finished = l->record.outcome == JOB_FINISHED;
    l->record.status.state = l->record.outcome;
    l->record.status.ended_ms = weir_wall_clock_ms();
    if (finished) weir_buffer_free(&l->record.graph);
    WEIR_TRY(ledger_save(l, err));
    if (finished && l->store) store_prune_checkpoints(l->store, &l->record.status.id, 0, 0);
    return WEIR_OK;
}

void ledger_free(ledger *l) {
    record_free(&l->record);
    weir_buffer_free(&l->checkpoint);
}

weir_context ledger_context(const ledger *l, const graph_node *node, struct weir_control *control) {
    weir_context context = graph_node_context(l->graph, node);
    context.job_id = l->record.status.id.text;
    context.attempt = l->record.attempt;
    context.control = control;
    context.checkpoint = l->record.status.last_checkpoint;
    context.durable = l->store != NULL;
    context.repeated = l->concluding_again;
    return context;
}
