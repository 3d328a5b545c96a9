#include "cli/commands.h"
#include "cli/job_session.h"
#include "cli/savepoint_files.h"

static int save_job(const job_session *s) {
    weir_error err;
    return savepoint_files_download(s->client, &s->id, &s->args->settings, &err) == WEIR_OK
               ? EXIT_DONE
               : process_fail(&err, EXIT_FAILED);
}

static int savepoint(const arguments *args) {
    return job_session_run(args, save_job, NULL);
}

const command savepoint_command = {
    .name = "savepoint",
    .operand = "JOB",
    .summary = "Save a job's state to a file, and print its path.",
    .details = JOB_OPERAND_HELP "The job goes on. -D execution.checkpointing.savepoint-dir=DIR chooses the folder.\n",
    .flags = FLAG_BIT(FLAG_JOBMANAGER),
    .run = savepoint,
};
