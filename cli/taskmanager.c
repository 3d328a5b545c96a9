#include "taskmanager/taskmanager.h"

#include "cli/children.h"
#include "cli/commands.h"
#include "weir/context.h"

#define MAX_SLOTS 4096

static weir_status check_advertised(const taskmanager_config *config, weir_error *err) {
    if (config->advertise) {
        address unused;
        char *with_port = weir_format(strchr(config->advertise, ':') ? "[%s]:1" : "%s:1", config->advertise);
        weir_status status = address_parse(with_port, &unused, err);
        free(with_port);
        bool has_port =
            strchr(config->advertise, ':') && strchr(config->advertise, ':') == strrchr(config->advertise, ':');
        if (status == WEIR_OK && !has_port) return WEIR_OK;
        return weir_fail(err, WEIR_INVALID, "--advertise must be a host with no port, got '%s'", config->advertise);
    }
    if (!address_is_wildcard(&config->listen)) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "other TaskManagers cannot reach this one at %s", config->listen.host);
    weir_hint(err, "Add --advertise with this host's name or address.");
    return WEIR_INVALID;
}

static weir_status configure(const arguments *args, taskmanager_config *config, address **jobmanagers,
                             weir_error *err) {
    *config = (taskmanager_config){.advertise = args->values[FLAG_ADVERTISE], .settings = &args->settings};
    config->slots = (uint32_t)weir_option_int(&args->settings, "taskmanager.numberOfTaskSlots");
    WEIR_TRY(arguments_jobmanagers(args, jobmanagers, &config->jobmanager_count, err));
    config->jobmanagers = *jobmanagers;
    WEIR_TRY(arguments_count(args, FLAG_SLOTS, MAX_SLOTS, &config->slots, err));
    WEIR_TRY(arguments_listen(args, "127.0.0.1:0", &config->listen, err));
    return check_advertised(config, err);
}

static void drain(process *p, taskmanager *tm, int64_t timeout_ms) {
    taskmanager_drain(tm);
    for (int64_t deadline_ms = weir_clock_ms() + timeout_ms;
         p->signals < 2 && !taskmanager_is_drained(tm) && weir_clock_ms() < deadline_ms;)
        process_turn(p);
}

static int serve(process *p, const taskmanager_config *config, bool drains) {
    taskmanager *tm;
    weir_error err;
    if (taskmanager_start(p->transport, config, &tm, &err) != WEIR_OK) return process_fail(&err, EXIT_FAILED);
    while (!p->signals) process_turn(p);
    if (drains) drain(p, tm, weir_option_int(config->settings, "task.cancellation.timeout"));
    taskmanager_leave(tm);
    while (!taskmanager_has_left(tm)) process_turn(p);
    taskmanager_free(tm);
    return EXIT_DONE;
}

static int run_taskmanager(const arguments *args) {
    const char *parent = args->values[FLAG_PARENT];
    process_configure_log(&args->settings, !parent);
    process p;
    process_open(&p, args->key);
    if (!parent) process_catch_signals(&p);
    taskmanager_config config;
    address *jobmanagers = NULL;
    weir_error err;
    int exit_status = EXIT_FAILED;
    if (!parent || children_adopt_self(&p, parent))
        exit_status = configure(args, &config, &jobmanagers, &err) == WEIR_OK ? serve(&p, &config, !parent)
                                                                              : process_fail(&err, EXIT_REJECTED);
    process_close(&p);
    free(jobmanagers);
    return exit_status;
}

const command taskmanager_command = {
    .name = "taskmanager",
    .summary = "Run a cluster's worker, in the foreground.",
    .details = "It keeps trying until it finds the JobManager, and listens on a free loopback port by default.\n"
               "SIGINT or SIGTERM moves its jobs elsewhere at a checkpoint; a second one leaves at once.\n",
    .flags = FLAG_BIT(FLAG_JOBMANAGER) | FLAG_BIT(FLAG_SLOTS) | FLAG_BIT(FLAG_LISTEN) | FLAG_BIT(FLAG_ADVERTISE) |
             FLAG_BIT(FLAG_INSECURE) | FLAG_BIT(FLAG_PARENT),
    .run = run_taskmanager,
};
