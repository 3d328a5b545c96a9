/* Runs a script's jobs on a cluster, in order, and shows their results and progress. A bounded INSERT or a query ends
 * before the next job starts; the others are waited for at the end. */
#ifndef CLI_RUNNER_H
#define CLI_RUNNER_H

#include "cli/client.h"
#include "cli/progress.h"
#include "sql/session.h"

/* One job of the script. */
typedef struct {
    const graph *graph;
    char *label;           /* the same in each run of the script */
    unique_id resume;      /* the stored job that it continues, if any */
    weir_buffer savepoint; /* the file that it starts from otherwise, if any */
    bool skipped;          /* an earlier run finished it */

    unique_id id;  /* empty until it is submitted */
    job_state end; /* JOB_RUNNING until it has ended and that has been told */
    progress progress;
} script_job;

typedef struct {
    client *client;
    script_job *jobs;
    uint32_t count;
    output_format output;
    bool detach;
    /* The jobs die with this process, so a signal or a failure stops them. Otherwise they are left running. */
    bool owns_cluster;
    bool keeps_state;
} run_plan;

/* The caller frees them with runner_free_jobs. */
script_job *runner_make_jobs(const session_jobs *planned);
void runner_free_jobs(script_job *jobs, uint32_t count);
/* Returns the exit status. */
int runner_run(run_plan *plan);

#endif
