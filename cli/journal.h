/* Which of a script's changes to catalogs have been carried out, kept in its state folder until it has finished.
 * Without a state folder these do nothing. */
#ifndef CLI_JOURNAL_H
#define CLI_JOURNAL_H

#include "cli/run_plan.h"

/* Sets the progress of the plan's steps. */
weir_status journal_read(run_plan *plan, weir_error *err);
weir_status journal_write(const run_plan *plan, weir_error *err);
weir_status journal_clear(const run_plan *plan, weir_error *err);

#endif
