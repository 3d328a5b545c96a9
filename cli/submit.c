#include "cli/commands.h"
#include "cli/runner.h"
#include "cli/script.h"

typedef struct {
    const arguments *args;
    session_jobs planned;
} submission;

static int submit_script(client *c, void *self) {
    const submission *s = self;
    process_catch_signals(c->process);
    run_plan plan = {.client = c,
                     .jobs = runner_make_jobs(&s->planned),
                     .count = s->planned.count,
                     .output = s->args->output,
                     .detach = s->args->values[FLAG_DETACH] != NULL};
    int exit_status = runner_run(&plan);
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
    submission s = {.args = args};
    bool good = script_plan(args, &s.planned) && (!args->values[FLAG_DETACH] || can_detach(&s.planned));
    int exit_status = good ? client_session(args, submit_script, &s) : EXIT_REJECTED;
    session_jobs_free(&s.planned);
    return exit_status;
}

const command submit_command = {
    .name = "submit",
    .operand = "SCRIPT",
    .summary = "Run a script on a cluster.",
    .details = "SCRIPT may be - for standard input. A signal ends this command and its queries; INSERTs go on.\n",
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_DETACH) | FLAG_BIT(FLAG_PARALLELISM) | FLAG_BIT(FLAG_INIT) |
             FLAG_BIT(FLAG_OUTPUT),
    .run = submit,
};
