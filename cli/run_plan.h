/* A planned script on its way to a cluster: what of it is to run, and how. */
#ifndef CLI_RUN_PLAN_H
#define CLI_RUN_PLAN_H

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

/* The letters are stored in the state folder. */
typedef enum { STEP_DUE = 0, STEP_BEGUN = 'B', STEP_DONE = 'D' } step_progress;

typedef struct {
    const session_step *step;
    const char *label;      /* of a change to a catalog: the same in each run of the script */
    step_progress progress; /* one that is begun may have been carried out */
} script_step;

typedef struct {
    arena memory;
    const session *session;
    client *client;
    script_job *jobs;
    script_step *steps;
    uint32_t count, step_count;
    output_format output;
    bool detach;
    /* The jobs die with this process, so a signal or a failure stops them. Otherwise they are left running. */
    bool owns_cluster;
    const char *state_dir; /* or NULL */
    /* A signal cancels what is waited for, and INSERTs that never end are not. */
    bool in_shell;
} run_plan;

/* Gives out the savepoints. Prints what is wrong, and returns the exit status. Free the plan either way. */
int run_plan_init(run_plan *plan, const arguments *args, const session *s, const session_jobs *planned);
void run_plan_free(run_plan *plan);

#endif
