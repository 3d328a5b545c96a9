/* `weir check`: plans a script and calls its connectors' checks, here and with no cluster. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/script.h"
#include "common/log.h"

/* Beyond this, more of them help no one. */
#define MAX_PROBLEMS 100

typedef struct {
    session *session;
    arena memory;
    const char *told[MAX_PROBLEMS];
    uint32_t count;
} checker;

/* A table that several statements use has the same problem in each. */
static void tell(void *owner, const weir_error *err) {
    checker *c = owner;
    if (c->count == MAX_PROBLEMS) return;
    weir_buffer text = {0};
    session_render_error(c->session, err, &text);
    const char *report = arena_take(&c->memory, &text);
    for (uint32_t i = 0; i < c->count; i++)
        if (strcmp(c->told[i], report) == 0) return;
    c->told[c->count++] = report;
    fputs(report, stderr);
}

static void check_tables(checker *c, graph *g) {
    for (uint32_t i = 0; i < g->node_count && c->count < MAX_PROBLEMS; i++) {
        weir_context context = graph_node_context(g, &g->nodes[i]);
        context.control = control_new(false);
        control_hear_problems(context.control, (problem_listener){tell, c});
        weir_error err;
        if (graph_node_check(&g->nodes[i], &context, &err) != WEIR_OK) tell(c, &err);
        control_free(context.control);
    }
}

static int check(const arguments *args) {
    checker c = {.session = session_new(&args->settings)};
    session_hear_problems(c.session, (problem_listener){tell, &c});
    session_jobs jobs = {0};
    bool good = script_compile(c.session, args, &jobs) == EXIT_DONE;
    for (uint32_t i = 0; i < jobs.step_count; i++)
        if (jobs.steps[i].change.conflict) tell(&c, jobs.steps[i].change.conflict);
    for (uint32_t i = 0; i < jobs.count; i++) check_tables(&c, &jobs.graphs[i]);
    if (c.count)
        log_write(LOG_NOTE, "found %u%s problem%s", c.count, c.count == MAX_PROBLEMS ? " or more" : "",
                  c.count > 1 ? "s" : "");
    else if (good && jobs.count)
        log_write(LOG_NOTE, "found no problems in %u job%s", jobs.count, jobs.count > 1 ? "s" : "");
    else if (good)
        log_write(LOG_NOTE, "the script has no INSERT or SELECT, so no table was tried");
    session_jobs_free(&jobs);
    session_free(c.session);
    arena_release(&c.memory);
    return good && !c.count ? EXIT_DONE : EXIT_REJECTED;
}

const command check_command = {
    .name = "check",
    .operand = "SCRIPT",
    .summary = "Plan a script and try its connections, privileges and columns, writing nothing.",
    .details =
        "It reports all problems at once, and exits with 2 if there are any. The databases are tried from this host.\n",
    .flags = SESSION_FLAGS,
    .run = check,
};
