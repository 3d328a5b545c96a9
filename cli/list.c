#include "cli/client.h"
#include "cli/commands.h"
#include "cli/status_format.h"

static int show_jobs(client *c, void *data) {
    const arguments *args = data;
    weir_error err;
    if (client_list(c, &err) != WEIR_OK) return process_fail(&err, EXIT_FAILED);
    status_print_all(c->jobs, c->job_count, args->output);
    return EXIT_DONE;
}

static int list(const arguments *args) {
    return client_session(args, show_jobs, (void *)args);
}

const command list_command = {
    .name = "list",
    .summary = "List a cluster's jobs, oldest first.",
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_OUTPUT),
    .run = list,
};
