#include "cluster.h"

#include "common/log.h"
#include "database.h"
#include "jobmanager/jobmanager.h"
#include "network.h"
#include "taskmanager/taskmanager.h"

#define FIRST_TASKMANAGER_HOST 3
#define LONGEST_FAULT_MS 1500

/* One life of a host's process. */
typedef struct {
    sim_process process;
    jobmanager *jobmanager;
    taskmanager *taskmanager;
    bool signalled, leaving;
} server;

static const weir_options *shared_settings;
static bool may_freeze_taskmanagers;
static const address jobmanager_addresses[] = {{"jobmanager", 1}, {"jobmanager", 2}};
static uint32_t jobmanager_count;
static struct host {
    server *server;
    sim_event start;
} hosts[CLUSTER_FREE_HOST];

const address *cluster_jobmanagers(uint32_t *count) {
    *count = jobmanager_count;
    return jobmanager_addresses;
}

static void restart(server *s, int64_t after_ms) {
    s->process.dead = true;
    network_detach(&s->process);
    sim_schedule(&hosts[s->process.host].start, after_ms);
}

/* These two do what the commands' own loops do. */
static void tend_jobmanager(sim_process *p) {
    server *s = (server *)p;
    sim_require(jobmanager_leadership(s->jobmanager) != LEADERSHIP_BROKEN, "a JobManager gave up its storage");
    s->leaving |= s->signalled && jobmanager_is_at_rest(s->jobmanager);
    if (s->leaving ? jobmanager_resign(s->jobmanager) : jobmanager_leadership(s->jobmanager) == LEADERSHIP_LOST)
        restart(s, sim_below(100));
}

static void tend_taskmanager(sim_process *p) {
    server *s = (server *)p;
    if (s->signalled && !s->leaving && taskmanager_is_drained(s->taskmanager)) {
        s->leaving = true;
        taskmanager_leave(s->taskmanager);
    }
    if (taskmanager_has_left(s->taskmanager)) restart(s, sim_below(LONGEST_FAULT_MS));
}

static void start_server(void *owner) {
    uint32_t host = (uint32_t)((struct host *)owner - hosts);
    server *s = hosts[host].server = weir_alloc(1, sizeof *s);
    world.process = &s->process;
    weir_error err;
    weir_status status;
    if (host < FIRST_TASKMANAGER_HOST) {
        s->process = (sim_process){.name = "JobManager", .host = host, .after_event = tend_jobmanager};
        jobmanager_config config = {.listen = jobmanager_addresses[host - 1],
                                    .store = database_open(jobmanager_count > 1),
                                    .settings = shared_settings};
        status = jobmanager_start(network_attach(), &config, &s->jobmanager, &err);
    } else {
        s->process = (sim_process){.name = "TaskManager", .host = host, .after_event = tend_taskmanager};
        taskmanager_config config = {jobmanager_addresses,
                                     jobmanager_count,
                                     {"taskmanager", host},
                                     .slots = CLUSTER_SLOTS,
                                     .settings = shared_settings};
        status = taskmanager_start(network_attach(), &config, &s->taskmanager, &err);
    }
    sim_require(status == WEIR_OK, "%s", err.message);
}

void cluster_start(const weir_options *settings, bool has_standby, bool taskmanagers_freeze) {
    shared_settings = settings;
    jobmanager_count = 1 + has_standby;
    may_freeze_taskmanagers = taskmanagers_freeze;
    for (uint32_t host = 1; host < FIRST_TASKMANAGER_HOST + CLUSTER_TASKMANAGERS; host++) {
        hosts[host].start = (sim_event){.run = start_server, .owner = &hosts[host]};
        if (host <= jobmanager_count || host >= FIRST_TASKMANAGER_HOST) sim_schedule(&hosts[host].start, sim_below(10));
    }
}

static void isolate(uint32_t host, int64_t ms) {
    for (uint32_t other = 0; other < NETWORK_HOSTS; other++) network_cut(host, other, ms);
}

static void send_sigterm(server *s) {
    if (s->signalled || s->process.paused_until_ms > world.now_ms) return;
    world.process = &s->process;
    s->signalled = true;
    if (s->jobmanager)
        jobmanager_end_jobs(s->jobmanager, END_AT_CHECKPOINT);
    else
        taskmanager_drain(s->taskmanager);
}

void cluster_inject_fault(void) {
    enum { KILL, POWER_CUT, FREEZE, ISOLATE, CUT_ONE_LINK, SIGTERM_IT, KINDS };
    static const char *const names[] = {"kill", "power cut", "freeze", "isolation", "cut link", "SIGTERM"};
    uint32_t host = 1 + sim_below(CLUSTER_FREE_HOST - 1), kind = sim_below(KINDS);
    int64_t ms = sim_below(LONGEST_FAULT_MS);
    server *s = hosts[host].server;
    if (!s || s->process.dead) return;
    log_write(LOG_INFO, "FAULT: %s of %s %u, for %d ms", names[kind], s->process.name, host, (int)ms);
    if (kind == POWER_CUT || kind == ISOLATE) isolate(host, ms);
    if (kind == POWER_CUT || kind == KILL) restart(s, ms);
    if (kind == FREEZE && (s->jobmanager || may_freeze_taskmanagers)) s->process.paused_until_ms = world.now_ms + ms;
    if (kind == CUT_ONE_LINK) network_cut(host, sim_below(CLUSTER_FREE_HOST), ms);
    if (kind == SIGTERM_IT) send_sigterm(s);
}

void cluster_require_one_leader(void) {
    uint32_t leaders = 0;
    for (uint32_t host = 1; host <= jobmanager_count; host++) {
        const server *s = hosts[host].server;
        leaders += s && !s->process.dead && jobmanager_leadership(s->jobmanager) == LEADERSHIP_LEADING;
    }
    sim_require(leaders <= 1, "two JobManagers lead");
}
