#include "cli/client.h"
#include "cli/commands.h"
#include "cli/status_format.h"

static int cancel_job(client *c, void *data) {
    const arguments *args = data;
    weir_error err;
    unique_id id;
    weir_status found = client_find_job(c, args->operand, &id, &err);
    if (found != WEIR_OK) return process_fail(&err, found == WEIR_INVALID ? EXIT_REJECTED : EXIT_FAILED);
    if (client_cancel(c, &id, &err) != WEIR_OK) return process_fail(&err, EXIT_FAILED);

    const job_status *job = client_status(c, &id);
    if (args->output != OUTPUT_TABLE) status_print_one(job, args->output);
    if (job->state == JOB_CANCELED) {
        log_write(LOG_PROGRESS, "job %s is cancelled", id.text);
        return EXIT_DONE;
    }
    log_write(LOG_ERROR, "cannot cancel job %s: it has ended as %s", id.text, job_state_name(job->state));
    return EXIT_FAILED;
}

static int cancel(const arguments *args) {
    return client_session(args, cancel_job, (void *)args);
}

const command cancel_command = {
    .name = "cancel",
    .operand = "JOB",
    .summary = "Cancel a job, and wait until it has ended.",
    .details = "JOB is an id, the start of one, or a name.\n",
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_OUTPUT),
    .run = cancel,
};
