/* A client's connection to the JobManager, and the latest status of the jobs that it watches. */
#ifndef CLI_CLIENT_H
#define CLI_CLIENT_H

#include "cli/process.h"
#include "common/discovery.h"
#include "common/graph.h"
#include "common/job_status.h"

typedef struct {
    process *process;
    int64_t timeout_ms;
    leader leader;   /* its connection is NULL before it is found and after it is lost */
    const char *why; /* it was lost */
    job_status *jobs;
    uint32_t job_count;
    bool answered;
    message answer; /* to the last request; its body views answer_body */
    weir_buffer answer_body;
    void (*on_result)(void *owner, const message *m);
    void *owner;
} client;

/* Close the client whether or not this succeeds. */
weir_status client_connect(client *c, process *p, const address *addresses, uint32_t count,
                           const weir_options *settings, weir_error *err);
void client_close(client *c);
/* Calls use with a client of the JobManager that the command line names. Both return the exit status. */
int client_session(const arguments *args, int (*use)(client *c, void *data), void *data);
/* Turns the loop once. Fails if the JobManager is lost. */
weir_status client_turn(client *c, weir_error *err);
void client_send(client *c, message m);

/* resume names a stored job, or is empty. */
weir_status client_submit(client *c, const graph *g, const char *label, const unique_id *resume, unique_id *id,
                          weir_error *err);
/* Fills c->jobs with all of the JobManager's jobs. */
weir_status client_list(client *c, weir_error *err);
/* Lists the jobs, and finds one by id, unique prefix or name. */
weir_status client_find_job(client *c, const char *wanted, unique_id *id, weir_error *err);
/* Valid until the loop next turns. NULL if nothing has been heard of the job yet. */
const job_status *client_status(const client *c, const unique_id *id);
/* Of a job that has been found. Returns once it is over, in whatever state. */
weir_status client_cancel(client *c, const unique_id *id, weir_error *err);

#endif
