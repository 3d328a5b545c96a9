#include "cli/commands.h"
#include "cli/job_session.h"
#include "cli/savepoint_files.h"

static int stop_job(const job_session *s) {
    weir_error err;
    if (!job_state_is_over(job_session_status(s)->state) &&
        client_end_job(s->client, &s->id, END_STOP, &err) != WEIR_OK)
        return process_fail(&err, EXIT_FAILED);
    job_session_report(s);
    job_state state = job_session_status(s)->state;
    if (state != JOB_STOPPED) {
        log_write(LOG_ERROR, "cannot stop job %s: it has ended as %s%s", s->id.text, job_state_name(state),
                  state == JOB_FINISHED ? "" : "\nhint: `weir savepoint` saves its last checkpoint.");
        return EXIT_FAILED;
    }
    log_write(LOG_PROGRESS, "job %s is stopped", s->id.text);
    return savepoint_files_download(s->client, &s->id, &s->args->settings, &err) == WEIR_OK
               ? EXIT_DONE
               : process_fail(&err, EXIT_FAILED);
}

static int stop(const arguments *args) {
    return job_session_run(args, stop_job, NULL);
}

const command stop_command = {
    .name = "stop",
    .operand = "JOB",
    .summary = "Stop a job at a savepoint, and print the file's path.",
    .details = JOB_OPERAND_HELP "`weir resume` or `weir submit -s` goes on from there.\n",
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_OUTPUT),
    .run = stop,
};
