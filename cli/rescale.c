#include "cli/commands.h"
#include "cli/job_session.h"
#include "cli/progress.h"

static weir_status rescale_and_wait(const job_session *s, uint32_t parallelism, weir_error *err) {
    WEIR_TRY(client_ask(s->client, (message){.type = MESSAGE_RESCALE, .job = s->id, .number = parallelism}, err));
    for (progress told = {.restarts = job_session_status(s)->restarts};;) {
        const job_status *job = job_session_status(s);
        if (job->state == JOB_FINISHED || (job->state == JOB_RUNNING && job->parallelism == parallelism))
            return WEIR_OK;
        if (job->state == JOB_FAILED) {
            *err = job->failure;
            return WEIR_INVALID;
        }
        if (job_state_is_over(job->state))
            return weir_fail(err, WEIR_INVALID, "job %s has ended meanwhile", s->id.text);
        progress_update(&told, job, NULL);
        WEIR_TRY(client_turn(s->client, err));
    }
}

static int rescale_job(const job_session *s) {
    weir_error err;
    if (rescale_and_wait(s, *(const uint32_t *)s->data, &err) != WEIR_OK) return process_fail(&err, EXIT_FAILED);
    job_session_report(s);
    const job_status *job = job_session_status(s);
    log_write(LOG_PROGRESS, "job %s is %s, with parallelism %u", s->id.text, job_state_name(job->state),
              job->parallelism);
    return EXIT_DONE;
}

static int rescale(const arguments *args) {
    int64_t parallelism;
    if (weir_parse_int(args->second_operand, &parallelism) && parallelism >= 1 && parallelism <= WEIR_MAX_PARALLELISM)
        return job_session_run(args, rescale_job, &(uint32_t){(uint32_t)parallelism});
    log_write(LOG_ERROR, "N must be a whole number from 1 to %d, got '%s'", WEIR_MAX_PARALLELISM, args->second_operand);
    return EXIT_REJECTED;
}

const command rescale_command = {
    .name = "rescale",
    .operand = "JOB N",
    .summary = "Change a running job's parallelism.",
    .details =
        JOB_OPERAND_HELP "It keeps its id, and goes on from a checkpoint over all TaskManagers that have room.\n",
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_OUTPUT),
    .run = rescale,
};
