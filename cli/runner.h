/* Runs a script's jobs and steps on a cluster, in order, and shows their results and progress. A bounded INSERT or a
 * query ends before the next statement starts; the others are waited for at the end. */
#ifndef CLI_RUNNER_H
#define CLI_RUNNER_H

#include "cli/run_plan.h"

/* Returns the exit status. */
int runner_run(run_plan *plan);

#endif
