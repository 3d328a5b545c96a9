/* Calls the connectors' global hooks, and notes their completion in the job's ledger. They block. */
#ifndef JOBMANAGER_HOOKS_H
#define JOBMANAGER_HOOKS_H

#include "common/control.h"
#include "jobmanager/ledger.h"

/* Every source's and sink's check. g is the ledger's graph, in which a sink may ask for a single writer. */
weir_status hooks_check(ledger *l, graph *g, weir_control *control, weir_error *err);
/* Before an attempt: initialize_global for sinks that have not had it, and recover_global for the others. */
weir_status hooks_prepare(ledger *l, weir_control *control, weir_error *err);
/* Commits the last checkpoint's committables that were made after checkpoint `committed`. */
weir_status hooks_commit(ledger *l, uint64_t committed, weir_control *control, weir_error *err);
/* finalize_global or abort_global, as the record's outcome asks. */
weir_status hooks_conclude(ledger *l, weir_control *control, weir_error *err);

#endif
