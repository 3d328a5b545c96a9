/* For commands whose first operand is a job: its id, the start of that, or its name. */
#ifndef CLI_JOB_SESSION_H
#define CLI_JOB_SESSION_H

#include "cli/client.h"

#define JOB_OPERAND_HELP "JOB is an id, the start of one, or a name.\n"

typedef struct {
    client *client;
    unique_id id;
    const arguments *args;
    const void *data;
} job_session;

weir_status job_session_find(client *c, const char *wanted, unique_id *id, weir_error *err);
/* Connects, finds the job and calls use. Both return the exit status. */
int job_session_run(const arguments *args, int (*use)(const job_session *s), const void *data);
/* Valid until the loop next turns. */
const job_status *job_session_status(const job_session *s);
/* Prints the status if --output asks for a form that programs read. */
void job_session_report(const job_session *s);

#endif
