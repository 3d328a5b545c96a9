#include "jobmanager/jobmanager.h"

#include "cli/commands.h"
#include "cli/process.h"

static int serve(jobmanager_config *config) {
    process p;
    process_open(&p);
    process_catch_signals(&p);
    jobmanager *jm;
    weir_error err;
    if (jobmanager_start(p.transport, config, &jm, &err) != WEIR_OK) {
        process_close(&p);
        return process_fail(&err, EXIT_FAILED);
    }
    log_write(LOG_INFO, "the JobManager listens on %s", address_format(&config->listen).text);
    if (!config->store) log_write(LOG_WARNING, "without --state-dir, jobs do not outlast this process");
    for (unsigned obeyed = 0; !obeyed || !jobmanager_is_at_rest(jm);) {
        process_turn(&p);
        if (p.signals == obeyed) continue;
        obeyed = p.signals;
        if (obeyed == 1) log_write(LOG_INFO, "suspending the jobs at a final checkpoint; a second signal skips that");
        jobmanager_end_jobs(jm, obeyed == 1 ? END_AT_CHECKPOINT : END_NOW);
    }
    jobmanager_free(jm);
    process_close(&p);
    return EXIT_DONE;
}

static int run_jobmanager(const arguments *args) {
    process_configure_log(&args->settings, true);
    jobmanager_config config = {.settings = &args->settings};
    weir_error err;
    address rest;
    if (arguments_listen(args, DEFAULT_JOBMANAGER, &config.listen, &err) != WEIR_OK ||
        (args->values[FLAG_REST] && address_parse(args->values[FLAG_REST], &rest, &err) != WEIR_OK))
        return process_fail(&err, EXIT_REJECTED);
    if (args->values[FLAG_REST]) log_write(LOG_NOTE, "this version has no REST API, so nothing listens on --rest");
    if (args->values[FLAG_STATE_DIR] && store_open(args->values[FLAG_STATE_DIR], &config.store, &err) != WEIR_OK)
        return process_fail(&err, EXIT_FAILED);
    int exit_status = serve(&config);
    store_close(config.store);
    return exit_status;
}

const command jobmanager_command = {
    .name = "jobmanager",
    .summary = "Run a cluster's coordinator, in the foreground.",
    .details =
        "It listens on " DEFAULT_JOBMANAGER " by default, and goes on with the unfinished jobs in --state-dir.\n",
    .flags = FLAG_BIT(FLAG_LISTEN) | FLAG_BIT(FLAG_REST) | FLAG_BIT(FLAG_STATE_DIR) | FLAG_BIT(FLAG_INSECURE),
    .run = run_jobmanager,
};
