#include "cli/commands.h"
#include "cli/job_session.h"

static int cancel_job(const job_session *s) {
    weir_error err;
    if (client_end_job(s->client, &s->id, END_CANCEL, &err) != WEIR_OK) return process_fail(&err, EXIT_FAILED);
    job_session_report(s);
    job_state state = job_session_status(s)->state;
    if (state == JOB_CANCELED) {
        log_write(LOG_PROGRESS, "job %s is cancelled", s->id.text);
        return EXIT_DONE;
    }
    log_write(LOG_ERROR, "cannot cancel job %s: it has ended as %s", s->id.text, job_state_name(state));
    return EXIT_FAILED;
}

static int cancel(const arguments *args) {
    return job_session_run(args, cancel_job, NULL);
}

const command cancel_command = {
    .name = "cancel",
    .operand = "JOB",
    .summary = "Cancel a job, and wait until it has ended.",
    .details = JOB_OPERAND_HELP,
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_OUTPUT),
    .run = cancel,
};
