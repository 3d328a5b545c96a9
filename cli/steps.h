/* The statements that the client carries out itself: changes to catalogs that last, SHOW and its kin, and STOP JOB. */
#ifndef CLI_STEPS_H
#define CLI_STEPS_H

#include "cli/run_plan.h"

/* Once it is known what an earlier run has done: refuses a change that is due, and does not fit its catalog. Returns
 * the exit status. */
int steps_check(const run_plan *plan);
/* Prints what is wrong, and returns false, if it fails. */
bool steps_take(run_plan *plan, script_step *s);

#endif
