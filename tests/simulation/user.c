#include "user.h"

#include "cluster.h"
#include "common/discovery.h"
#include "common/job_status.h"
#include "common/log.h"
#include "common/savepoint.h"
#include "network.h"
#include "sink.h"
#include "source.h"

#define LOOK_MS 300

static sim_process process = {.name = "client", .host = CLUSTER_FREE_HOST};
static transport *own_transport;
static discovery *search;
static leader present;
static const graph *plan;
static unique_id job_id;
static job_status latest;
static sim_event look;

static void tell(message m) {
    m.epoch = present.epoch;
    m.job = job_id;
    if (present.connection) connection_send(present.connection, &m);
}

static void submit(void) {
    weir_buffer body = {0}, encoded = {0};
    graph_encode(plan, &encoded);
    pack_text(&body, "");
    pack_text(&body, "");
    if (!*job_id.text || sim_below(2)) pack_bytes(&body, weir_buffer_view(&encoded));
    tell((message){.type = MESSAGE_SUBMIT, .body = weir_buffer_view(&body)});
}

static void inspect_savepoint(unpacker in) {
    savepoint contents;
    weir_error err;
    unpack_bytes(&in);
    sim_require(savepoint_decode(unpack_bytes(&in), "the savepoint", &contents, &err) == WEIR_OK, "%s", err.message);
    sim_require(!(source_rows_before(contents.handles) & ~sink_committed_rows()),
                "a savepoint passes over rows that are not committed");
}

static void on_message(void *owner, connection *c, const message *m) {
    (void)owner, (void)c;
    if (m->type == MESSAGE_ACCEPTED) job_id = m->job;
    if (m->type == MESSAGE_SAVEPOINT) inspect_savepoint((unpacker){.input = m->body});
    if (m->type != MESSAGE_STATUS) return;
    unpack_job_status(&(unpacker){.input = m->body}, &latest);
    sim_require(latest.state != JOB_FAILED || !latest.admitted, "the job failed: %s", latest.failure.message);
}

static void on_found(void *owner, const leader *l);

static void seek(void *owner, connection *c, const char *why) {
    (void)owner, (void)c, (void)why;
    uint32_t count;
    const address *addresses = cluster_jobmanagers(&count);
    present.connection = NULL;
    search = discovery_start(own_transport, addresses, count, on_found, NULL);
}

static void on_found(void *owner, const leader *l) {
    static const connection_events events = {on_message, seek};
    present = *l;
    discovery_free(search);
    connection_set_events(l->connection, &events, owner);
    if (!*job_id.text) submit();
}

static void look_at_job(void *owner) {
    (void)owner;
    if (job_state_is_resumable(latest.state) && latest.state != JOB_SUSPENDED) submit();
    if (*job_id.text) tell((message){.type = MESSAGE_WATCH});
    sim_schedule(&look, LOOK_MS);
}

void user_start(const graph *job) {
    world.process = &process;
    plan = job;
    own_transport = network_attach();
    look = (sim_event){.run = look_at_job, .process = &process};
    sim_schedule(&look, LOOK_MS);
    seek(NULL, NULL, NULL);
}

void user_meddle(void) {
    const message requests[] = {
        {.type = MESSAGE_SAVEPOINT},
        {.type = MESSAGE_RESCALE, .number = 1 + sim_below(CLUSTER_TASKMANAGERS * CLUSTER_SLOTS - 1)},
        {.type = MESSAGE_END_JOB, .number = END_STOP},
        {.type = MESSAGE_END_JOB, .number = END_CANCEL},
    };
    uint32_t choice = sim_below(WEIR_COUNT(requests));
    log_write(LOG_INFO, "USER: %s", (const char *[]){"savepoint", "rescale", "stop", "cancel"}[choice]);
    tell(requests[choice]);
}

bool user_saw_it_finish(void) {
    return latest.state == JOB_FINISHED;
}

bool user_knows_job(void) {
    return *job_id.text;
}
