/* What a job must not forget: its record and its last checkpoint. With no store they last as long as the process.
 * Calls block, so a ledger belongs to its job's worker thread. */
#ifndef JOBMANAGER_LEDGER_H
#define JOBMANAGER_LEDGER_H

#include "common/graph.h"
#include "jobmanager/store.h"

typedef struct {
    storage *store; /* or NULL */
    const graph *graph;
    job_record record;
    weir_buffer checkpoint; /* state handles */
    bool concluding_again;
    bool imported; /* the checkpoint came from a savepoint, and is not stored yet */
} ledger;

/* Reads the checkpoint that the record names, if any, and refuses state that the graph has no place for. If that one is
 * damaged, and the sinks allow it, an earlier one stands in. */
weir_status ledger_load(ledger *l, weir_error *err);
weir_status ledger_save(ledger *l, weir_error *err);
/* Makes these handles the last checkpoint, durably, and takes them. On failure the one before stays the last. */
weir_status ledger_complete_checkpoint(ledger *l, uint64_t checkpoint, weir_buffer *handles, weir_error *err);
/* Stores the outcome as the job's state. A job that finished needs no plan or checkpoint any more. */
weir_status ledger_close(ledger *l, weir_error *err);
void ledger_free(ledger *l);
/* Whether the job outlasts this process. */
bool ledger_is_durable(const ledger *l);
/* What a connector call on the JobManager gets. */
weir_context ledger_context(const ledger *l, const graph_node *node, struct weir_control *control);

#endif
