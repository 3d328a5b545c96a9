#include "cli/commands.h"
#include "cli/savepoint_files.h"
#include "cli/script.h"

static int submit_jobs(client *c, void *data) {
    run_plan *plan = data;
    process_catch_signals(c->process);
    plan->client = c;
    return runner_run(plan);
}

static int submit_script(const arguments *args, const session_jobs *planned) {
    run_plan plan = {.jobs = runner_make_jobs(planned),
                     .count = planned->count,
                     .output = args->output,
                     .detach = args->values[FLAG_DETACH] != NULL};
    weir_error err;
    int exit_status = savepoint_files_assign(args, plan.jobs, plan.count, &err) == WEIR_OK
                          ? client_session(args, submit_jobs, &plan)
                          : process_fail(&err, EXIT_REJECTED);
    runner_free_jobs(plan.jobs, plan.count);
    return exit_status;
}

static bool can_detach(const session_jobs *planned) {
    for (uint32_t i = 0; i < planned->count; i++) {
        if (!graph_result(&planned->graphs[i])) continue;
        log_write(LOG_ERROR, "cannot detach from a SELECT, whose rows come to this command\n"
                             "hint: Remove --detach, or INSERT the rows into a table.");
        return false;
    }
    return true;
}

static int submit(const arguments *args) {
    session_jobs planned = {0};
    bool good = script_plan(args, &planned) && (!args->values[FLAG_DETACH] || can_detach(&planned));
    int exit_status = good ? submit_script(args, &planned) : EXIT_REJECTED;
    session_jobs_free(&planned);
    return exit_status;
}

const command submit_command = {
    .name = "submit",
    .operand = "SCRIPT",
    .summary = "Run a script on a cluster.",
    .details = "SCRIPT may be - for standard input. A signal ends this command and its queries; INSERTs go on.\n",
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_DETACH) | FLAG_BIT(FLAG_PARALLELISM) | FLAG_BIT(FLAG_INIT) |
             FLAG_BIT(FLAG_OUTPUT) | FLAG_BIT(FLAG_FROM_SAVEPOINT),
    .run = submit,
};
