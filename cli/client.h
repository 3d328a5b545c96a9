/* A client's connection to the JobManager, and the latest status of the jobs that it watches. */
#ifndef CLI_CLIENT_H
#define CLI_CLIENT_H

#include "cli/process.h"
#include "common/discovery.h"
#include "common/graph.h"
#include "common/job_status.h"

typedef struct {
    process *process;
    const address *addresses;
    uint32_t address_count;
    int64_t timeout_ms;
    int64_t awake_ms; /* since when this process has been listening without a pause */
    leader leader;    /* its connection is NULL before it is found and after it is lost */
    const char *why;  /* it was lost */
    job_status *jobs;
    uint32_t job_count;
    bool answered;
    message answer; /* to the last request; its body views answer_body */
    weir_buffer answer_body;
    void (*on_result)(void *owner, const message *m);
    void *owner;
} client;

/* Borrows the addresses. Close the client whether or not this succeeds. */
weir_status client_connect(client *c, process *p, const address *addresses, uint32_t count,
                           const weir_options *settings, weir_error *err);
/* Finds the leader anew, once it is lost. A signal ends the search. */
weir_status client_reconnect(client *c, weir_error *err);
void client_close(client *c);
/* Calls use with a client of the JobManager that the command line names. Both return the exit status. */
int client_session(const arguments *args, int (*use)(client *c, void *data), void *data);
/* Turns the loop once. Fails if the JobManager is lost. */
weir_status client_turn(client *c, weir_error *err);
void client_send(client *c, message m);

/* As MESSAGE_SUBMIT has it. All but the graph of a new job may be left out. */
typedef struct {
    const graph *graphs;
    uint32_t graph_count, parallelism;
    const char *label;
    unique_id resume;
    weir_bytes savepoint;
} client_submission;

weir_status client_submit(client *c, const client_submission *s, unique_id *id, weir_error *err);
/* Sends a request, and waits for its answer for as long as the JobManager lives. */
weir_status client_ask(client *c, message request, weir_error *err);
/* Fails if an answer has come and is a refusal. */
weir_status client_take_refusal(client *c, weir_error *err);
/* Fills c->jobs with all of the JobManager's jobs. */
weir_status client_list(client *c, weir_error *err);
/* Valid until the loop next turns. NULL if nothing has been heard of the job yet. */
const job_status *client_status(const client *c, const unique_id *id);
/* Of a job that has been found. Returns once it is over, in whatever state. */
weir_status client_end_job(client *c, const unique_id *id, end_request request, weir_error *err);
void client_tell_how_to_resume(const client *c, const unique_id *id);

#endif
