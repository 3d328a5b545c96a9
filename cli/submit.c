#include "cli/commands.h"
#include "cli/runner.h"
#include "cli/script.h"
#include "cli/steps.h"

static int submit_jobs(client *c, void *data) {
    run_plan *plan = data;
    process_catch_signals(c->process);
    plan->client = c;
    return runner_run(plan);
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

static int submit_script(const arguments *args, session *s, const session_jobs *planned) {
    run_plan plan;
    int exit_status = run_plan_init(&plan, args, s, planned);
    plan.detach = args->values[FLAG_DETACH] != NULL;
    if (exit_status == EXIT_DONE && plan.detach && !can_detach(planned)) exit_status = EXIT_REJECTED;
    if (exit_status == EXIT_DONE) exit_status = steps_check(&plan);
    if (exit_status == EXIT_DONE) exit_status = client_session(args, submit_jobs, &plan);
    run_plan_free(&plan);
    return exit_status;
}

static int submit(const arguments *args) {
    return script_use(args, submit_script);
}

const command submit_command = {
    .name = "submit",
    .operand = "SCRIPT",
    .summary = "Run a script on a cluster.",
    .details = "SCRIPT may be - for standard input. A signal ends this command and its queries; INSERTs go on.\n",
    .flags = SESSION_FLAGS | FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_DETACH) | FLAG_BIT(FLAG_FROM_SAVEPOINT),
    .run = submit,
};
