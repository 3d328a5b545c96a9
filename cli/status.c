#include "cli/client.h"
#include "cli/commands.h"
#include "cli/status_format.h"

static int show_job(client *c, void *data) {
    const arguments *args = data;
    weir_error err;
    unique_id id;
    weir_status found = client_find_job(c, args->operand, &id, &err);
    if (found != WEIR_OK) return process_fail(&err, found == WEIR_INVALID ? EXIT_REJECTED : EXIT_FAILED);
    status_print_one(client_status(c, &id), args->output);
    return EXIT_DONE;
}

static int status(const arguments *args) {
    return client_session(args, show_job, (void *)args);
}

const command status_command = {
    .name = "status",
    .operand = "JOB",
    .summary = "Show how one job is doing.",
    .details = "JOB is an id, the start of one, or a name.\n",
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_OUTPUT),
    .run = status,
};
