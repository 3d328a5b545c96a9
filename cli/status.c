#include <stdio.h>

#include "cli/commands.h"
#include "cli/job_session.h"
#include "cli/status_format.h"

static int show_job(const job_session *s) {
    const job_status *job = job_session_status(s);
    status_print_one(job, s->args->output);
    fflush(stdout);
    if (s->args->output == OUTPUT_TABLE && job->state == JOB_FAILED && job->last_checkpoint)
        client_tell_how_to_resume(s->client, &s->id);
    return EXIT_DONE;
}

static int status(const arguments *args) {
    return job_session_run(args, show_job, NULL);
}

const command status_command = {
    .name = "status",
    .operand = "JOB",
    .summary = "Show how one job is doing.",
    .details = JOB_OPERAND_HELP,
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_OUTPUT),
    .run = status,
};
