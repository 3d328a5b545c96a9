#include "jobmanager/ledger.h"

#include <inttypes.h>

#include "common/log.h"
#include "common/state.h"

static bool has_place_for(const graph *g, const state_handle *handle) {
    for (uint32_t i = 0; i < g->node_count; i++)
        if (weir_bytes_equal(handle->operator_id, weir_bytes_of(g->nodes[i].id))) return true;
    return false;
}

/* One that would keep the rows which came between two checkpoints twice, or NULL. */
static const graph_node *find_unrepeatable_sink(const graph *g) {
    for (const graph_node *node = g->nodes; node < g->nodes + g->node_count; node++)
        if (node->kind == GRAPH_SINK &&
            (node->sink_traits.mode == WEIR_SINK_APPEND || node->table.overwrite || node->connector->sink->commit))
            return node;
    return NULL;
}

/* err says what is wrong with the last one. */
static weir_status fall_back(ledger *l, weir_error *err) {
    const job_status *status = &l->record.status;
    const graph_node *sink = find_unrepeatable_sink(l->graph);
    if (sink) {
        weir_error_set(err, (weir_sql_pos){0}, "%s, and from an earlier checkpoint table \"%s\" could get rows twice",
                       err->message, sink->table.name);
        weir_hint(err, "Restore the checkpoint from a backup, or undo what the job has written and start it anew.");
        return WEIR_INVALID;
    }
    for (uint64_t earlier = status->last_checkpoint;
         (earlier = store_checkpoint_before(l->store, &status->id, earlier));) {
        bool damaged;
        if (store_read_checkpoint(l->store, &status->id, earlier, &l->checkpoint, &damaged, &(weir_error){0}) !=
            WEIR_OK)
            continue;
        log_write(LOG_WARNING, "%s; job %s goes on from checkpoint %" PRIu64 " instead", err->message, status->id.text,
                  earlier);
        state_mark_overtaken(&l->checkpoint);
        return WEIR_OK;
    }
    return WEIR_INVALID;
}

weir_status ledger_load(ledger *l, weir_error *err) {
    const job_status *status = &l->record.status;
    if (!status->last_checkpoint) return WEIR_OK;
    bool damaged = false;
    weir_status read = l->imported ? WEIR_OK
                                   : store_read_checkpoint(l->store, &status->id, status->last_checkpoint,
                                                           &l->checkpoint, &damaged, err);
    WEIR_TRY(damaged ? fall_back(l, err) : read);
    if (weir_option_bool(&l->graph->settings, "execution.state-recovery.ignore-unclaimed-state")) return WEIR_OK;
    unpacker in = {.input = weir_buffer_view(&l->checkpoint)};
    for (state_handle handle; state_next(&in, &handle);) {
        if (handle.kind == STATE_OVERTAKEN || has_place_for(l->graph, &handle)) continue;
        weir_error_set(err, (weir_sql_pos){0}, "cannot resume: the %s has state for \"%.*s\", which the job lacks",
                       l->imported ? "savepoint" : "checkpoint", (int)handle.operator_id.size, handle.operator_id.data);
        weir_hint(err, "Keep the tables' names as they were, or start the job anew. To drop that state, "
                       "set 'execution.state-recovery.ignore-unclaimed-state' to 'true'.");
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

weir_status ledger_save(ledger *l, weir_error *err) {
    if (!l->store) return WEIR_OK;
    const job_status *status = &l->record.status;
    if (l->imported)
        WEIR_TRY(store_write_checkpoint(l->store, &status->id, status->last_checkpoint,
                                        weir_buffer_view(&l->checkpoint), err));
    l->imported = false;
    return store_write_record(l->store, &l->record, err);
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

bool ledger_is_durable(const ledger *l) {
    return l->store && l->store->lasting;
}

weir_context ledger_context(const ledger *l, const graph_node *node, struct weir_control *control) {
    weir_context context = graph_node_context(l->graph, node);
    context.job_id = l->record.status.id.text;
    context.attempt = l->record.attempt;
    context.control = control;
    context.checkpoint = l->record.status.last_checkpoint;
    context.durable = ledger_is_durable(l);
    context.repeated = l->concluding_again;
    return context;
}
