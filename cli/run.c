#include "cli/children.h"
#include "cli/commands.h"
#include "cli/resumption.h"
#include "cli/savepoint_files.h"
#include "cli/script.h"
#include "jobmanager/jobmanager.h"
#include "jobmanager/local_storage.h"

#define MAX_TASKMANAGERS 128
#define DEATHS_BEFORE_GIVING_UP 5

typedef struct {
    process process;
    jobmanager *jobmanager;
    children *children;
    address address;
    client client;
    const arguments *args;
} private_cluster;

/* Unbounded INSERTs run side by side, and beside them one other job at a time. */
static uint32_t slots_needed(const run_plan *plan) {
    uint32_t lasting = 0, most = 1;
    for (const script_job *job = plan->jobs; job < plan->jobs + plan->count; job++) {
        uint32_t slots = graph_slots(job->graph);
        most = WEIR_MAX(most, lasting + slots);
        if (!job->graph->bounded && !graph_result(job->graph)) lasting += slots;
    }
    return most;
}

static weir_status start_cluster(private_cluster *c, const weir_options *settings, storage *s, uint32_t taskmanagers,
                                 uint32_t slots, weir_error *err) {
    jobmanager_config config = {.listen = {.host = "127.0.0.1"}, .store = s, .settings = settings, .is_private = true};
    WEIR_TRY(jobmanager_start(c->process.transport, &config, &c->jobmanager, err));
    c->address = config.listen;
    uint32_t slots_each = (slots + taskmanagers - 1) / taskmanagers;
    WEIR_TRY(children_start(&c->process, &c->address, taskmanagers, slots_each, settings, c->args, &c->children, err));
    WEIR_TRY(client_connect(&c->client, &c->process, &c->address, 1, settings, err));
    /* A job is spread over the TaskManagers that are there when it starts. */
    while (jobmanager_taskmanager_count(c->jobmanager) < taskmanagers && !c->process.signals) {
        if (children_deaths(c->children) >= DEATHS_BEFORE_GIVING_UP * taskmanagers)
            return weir_fail(err, WEIR_UNAVAILABLE, "could not start the TaskManagers: they keep dying");
        process_turn(&c->process);
    }
    return WEIR_OK;
}

static void stop_cluster(private_cluster *c) {
    client_close(&c->client);
    if (c->jobmanager) jobmanager_end_jobs(c->jobmanager, END_NOW);
    while (c->jobmanager && !jobmanager_is_at_rest(c->jobmanager)) process_turn(&c->process);
    children_free(c->children);
    jobmanager_free(c->jobmanager);
    process_close(&c->process);
}

static int run_on_cluster(const arguments *args, run_plan *plan, storage *s, uint32_t taskmanagers) {
    private_cluster c = {.args = args};
    process_open(&c.process, args->key);
    process_catch_signals(&c.process);
    plan->client = &c.client;
    weir_error err;
    /* The script's own SET counts for its cluster too. */
    const weir_options *settings = &plan->jobs[0].graph->settings;
    process_configure_log(settings, false);
    int exit_status = start_cluster(&c, settings, s, taskmanagers, slots_needed(plan), &err) == WEIR_OK
                          ? runner_run(plan)
                          : process_fail(&err, EXIT_FAILED);
    stop_cluster(&c);
    plan->client = NULL;
    return exit_status;
}

static bool has_finished(const run_plan *plan) {
    for (const script_job *job = plan->jobs; job < plan->jobs + plan->count; job++)
        if (!job->skipped && job->end != JOB_FINISHED && !(graph_result(job->graph) && job->end == JOB_CANCELED))
            return false;
    return true;
}

static bool writes_anything(const run_plan *plan) {
    for (uint32_t i = 0; i < plan->count; i++)
        if (!graph_result(plan->jobs[i].graph)) return true;
    return false;
}

static int run_with_state(const arguments *args, run_plan *plan, uint32_t taskmanagers) {
    weir_error err;
    storage *s;
    if (folder_storage_open(args->values[FLAG_STATE_DIR], &s, &err) != WEIR_OK) return process_fail(&err, EXIT_FAILED);
    int exit_status = resumption_match(s, plan->jobs, plan->count, &err) == WEIR_OK
                          ? run_on_cluster(args, plan, s, taskmanagers)
                          : process_fail(&err, EXIT_FAILED);
    if (exit_status == EXIT_DONE && has_finished(plan) && resumption_clear(s, &err) != WEIR_OK)
        exit_status = process_fail(&err, EXIT_FAILED);
    storage_close(s);
    return exit_status;
}

static int run_plan_as_asked(const arguments *args, run_plan *plan, uint32_t taskmanagers) {
    weir_error err;
    if (savepoint_files_assign(args, plan->jobs, plan->count, &err) != WEIR_OK)
        return process_fail(&err, EXIT_REJECTED);
    if (!plan->count) {
        log_write(LOG_NOTE, "the script has no INSERT or SELECT, so there is nothing to run");
        return EXIT_DONE;
    }
    if (plan->keeps_state) return run_with_state(args, plan, taskmanagers);
    if (writes_anything(plan)) log_write(LOG_NOTE, "without --state-dir, a restart of this command begins anew");
    return run_on_cluster(args, plan, NULL, taskmanagers);
}

static int run_script(const arguments *args, const session_jobs *planned, uint32_t taskmanagers) {
    run_plan plan = {.jobs = runner_make_jobs(planned),
                     .count = planned->count,
                     .output = args->output,
                     .owns_cluster = true,
                     .keeps_state = args->values[FLAG_STATE_DIR] != NULL};
    int exit_status = run_plan_as_asked(args, &plan, taskmanagers);
    runner_free_jobs(plan.jobs, plan.count);
    return exit_status;
}

static int run(const arguments *args) {
    uint32_t taskmanagers = 1;
    weir_error err;
    if (arguments_count(args, FLAG_TASKMANAGERS, MAX_TASKMANAGERS, &taskmanagers, &err) != WEIR_OK)
        return process_fail(&err, EXIT_REJECTED);
    session_jobs planned = {0};
    int exit_status = script_plan(args, &planned) ? run_script(args, &planned, taskmanagers) : EXIT_REJECTED;
    session_jobs_free(&planned);
    return exit_status;
}

const command run_command = {
    .name = "run",
    .operand = "SCRIPT",
    .summary = "Run a script on a private cluster.",
    .details = "SCRIPT may be - for standard input. With --state-dir, the same command resumes the script.\n"
               "SIGINT or SIGTERM stops at a final checkpoint; a second one cancels.\n",
    .flags = FLAG_BIT(FLAG_TASKMANAGERS) | FLAG_BIT(FLAG_STATE_DIR) | FLAG_BIT(FLAG_PARALLELISM) | FLAG_BIT(FLAG_INIT) |
             FLAG_BIT(FLAG_OUTPUT) | FLAG_BIT(FLAG_FROM_SAVEPOINT),
    .run = run,
};
