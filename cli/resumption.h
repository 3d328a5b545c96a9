/* Matches a script's jobs with those that an earlier `weir run` left in the state folder. */
#ifndef CLI_RESUMPTION_H
#define CLI_RESUMPTION_H

#include "cli/run_plan.h"
#include "jobmanager/store.h"

/* Marks each job as skipped or resumed, if it was stored. Refuses a stored job that is unfinished and not among them.
 */
weir_status resumption_match(storage *s, script_job *jobs, uint32_t count, weir_error *err);
/* Once the whole script has finished: clears its jobs away, so that the next run starts anew. */
weir_status resumption_clear(storage *s, weir_error *err);

#endif
