#include "jobmanager/jobmanager.h"

#include "common/log.h"
#include "jobmanager/jobs.h"
#include "jobmanager/task_reports.h"

struct jobmanager {
    transport *transport;
    members cluster;
    jobs jobs;
    int64_t heartbeat_interval_ms, heartbeat_timeout_ms;
    uv_timer_t *watch;
    bool ending;
};

static void reply(jobmanager *jm, connection *c, message m, weir_buffer *body) {
    m.epoch = jm->jobs.world.epoch;
    m.body = weir_buffer_view(body);
    connection_send(c, &m);
    weir_buffer_free(body);
}

static void lose_member(jobmanager *jm, member *lost, const char *why) {
    weir_error err;
    weir_error_set(&err, (weir_sql_pos){0}, "lost TaskManager %s: %s", lost->data_address.text, why);
    weir_hint(&err, "Look at that TaskManager's log and host.");
    log_write(LOG_INFO, "%s", err.message);
    /* A TaskManager stops its tasks at its first look at the clock after a timeout without our echo. */
    int64_t lease_end_ms = lost->heard_ms + jm->heartbeat_timeout_ms + 2 * jm->heartbeat_interval_ms;
    for (uint32_t i = 0; i < jm->jobs.count; i++) job_lose_member(jm->jobs.all[i], lost, lease_end_ms, &err);
    connection_close(lost->connection);
    members_remove(&jm->cluster, lost);
    jobs_changed(&jm->jobs);
}

static void on_closed(void *owner, connection *c, const char *why) {
    jobmanager *jm = owner;
    for (uint32_t i = 0; i < jm->jobs.count; i++) job_forget_connection(jm->jobs.all[i], c);
    member *m = members_find_by_connection(&jm->cluster, c);
    if (m) lose_member(jm, m, why);
}

static void watch_heartbeats(uv_timer_t *timer) {
    jobmanager *jm = timer->data;
    for (uint32_t i = jm->cluster.count; i-- > 0;)
        if (weir_clock_ms() - jm->cluster.all[i]->heard_ms > jm->heartbeat_timeout_ms)
            lose_member(jm, jm->cluster.all[i], "its heartbeats stopped");
    /* A hook that waits says so with no event. */
    jobs_changed(&jm->jobs);
}

static bool on_register(jobmanager *jm, connection *c, const message *m) {
    member *joined = members_add(&jm->cluster, c, m->body);
    if (!joined) return false;
    log_write(LOG_INFO, "TaskManager %s joined with %u slots", joined->data_address.text, joined->slots);
    reply(jm, c, (message){.type = MESSAGE_REGISTER}, &(weir_buffer){0});
    jobs_changed(&jm->jobs);
    return true;
}

static bool on_heartbeat(jobmanager *jm, connection *c, const message *m) {
    unique_id id = unpack_id(&(unpacker){.input = m->body});
    member *known = members_find(&jm->cluster, &id);
    if (!known) return false;
    known->heard_ms = weir_clock_ms();
    reply(jm, c, (message){.type = MESSAGE_HEARTBEAT}, &(weir_buffer){0});
    return true;
}

static void welcome(jobmanager *jm, connection *c) {
    weir_buffer body = {0};
    pack_int(&body, jm->heartbeat_interval_ms);
    pack_int(&body, jm->heartbeat_timeout_ms);
    reply(jm, c, (message){.type = MESSAGE_WELCOME}, &body);
}

static void refuse(jobmanager *jm, connection *c, const weir_error *err) {
    weir_buffer body = {0};
    pack_error(&body, err);
    reply(jm, c, (message){.type = MESSAGE_REFUSED}, &body);
}

static void on_submit(jobmanager *jm, connection *c, const message *m) {
    weir_error err;
    unique_id id;
    weir_status status = jm->ending ? weir_fail(&err, WEIR_UNAVAILABLE, "the JobManager is shutting down")
                                    : jobs_submit(&jm->jobs, c, m, &id, &err);
    if (status == WEIR_OK)
        reply(jm, c, (message){.type = MESSAGE_ACCEPTED, .job = id}, &(weir_buffer){0});
    else
        refuse(jm, c, &err);
}

static void on_list(jobmanager *jm, connection *c) {
    weir_buffer body = {0};
    pack_uint(&body, jm->jobs.count);
    for (uint32_t i = 0; i < jm->jobs.count; i++) pack_job_status(&body, &jm->jobs.all[i]->status);
    reply(jm, c, (message){.type = MESSAGE_LIST}, &body);
}

static void on_end_job(jobmanager *jm, connection *c, job *j, end_request request) {
    if (j) {
        job_watch(j, c);
        job_request_end(j, request);
        return;
    }
    weir_error err;
    weir_error_set(&err, (weir_sql_pos){0}, "the JobManager no longer knows that job");
    refuse(jm, c, &err);
}

/* Returns false if the peer broke the protocol. */
static bool handle(jobmanager *jm, connection *c, const message *m) {
    if (m->type == MESSAGE_HELLO) {
        welcome(jm, c);
        return true;
    }
    if (m->epoch != jm->jobs.world.epoch) return false;
    job *j = jobs_find(&jm->jobs, &m->job);
    member *from = members_find_by_connection(&jm->cluster, c);
    if (from) return !j || task_reports_handle(j, from, m);
    switch (m->type) {
    case MESSAGE_REGISTER: return on_register(jm, c, m);
    case MESSAGE_HEARTBEAT: return on_heartbeat(jm, c, m);
    case MESSAGE_SUBMIT: on_submit(jm, c, m); return true;
    case MESSAGE_LIST: on_list(jm, c); return true;
    case MESSAGE_END_JOB:
        if (m->number <= END_CANCEL) on_end_job(jm, c, j, (end_request)m->number);
        return m->number <= END_CANCEL;
    case MESSAGE_RESULT_CREDIT:
        if (j && j->client == c) task_reports_return_credit(j, m);
        return true;
    default: return false;
    }
}

static void on_message(void *owner, connection *c, const message *m) {
    if (handle(owner, c, m)) return;
    connection_close(c);
    on_closed(owner, c, "it sent a message that makes no sense");
}

weir_status jobmanager_start(transport *t, jobmanager_config *config, jobmanager **out, weir_error *err) {
    static const connection_events events = {on_message, on_closed};
    jobmanager *jm = weir_alloc(1, sizeof *jm);
    jm->transport = t;
    jm->heartbeat_timeout_ms = weir_option_int(config->settings, "heartbeat.timeout");
    jm->heartbeat_interval_ms =
        WEIR_MIN(weir_option_int(config->settings, "heartbeat.interval"), jm->heartbeat_timeout_ms / 4);
    uint32_t kept = (uint32_t)weir_option_int(config->settings, "jobstore.max-capacity");
    jobs_init(&jm->jobs, transport_loop(t), config->store, &jm->cluster, config->is_private ? UINT32_MAX : kept);
    jm->watch = timer_new(transport_loop(t), jm);
    uv_timer_start(jm->watch, watch_heartbeats, 0, (uint64_t)jm->heartbeat_interval_ms);

    weir_status status = transport_listen(t, &config->listen, &events, jm, err);
    if (status == WEIR_OK && config->store) status = jobs_load(&jm->jobs, !config->is_private, err);
    if (status == WEIR_OK)
        *out = jm;
    else
        jobmanager_free(jm);
    return status;
}

uint32_t jobmanager_taskmanager_count(const jobmanager *jm) {
    return jm->cluster.count;
}

void jobmanager_end_jobs(jobmanager *jm, end_request request) {
    jm->ending = true;
    for (uint32_t i = 0; i < jm->jobs.count; i++) job_request_end(jm->jobs.all[i], request);
}

bool jobmanager_is_at_rest(const jobmanager *jm) {
    return jobs_are_at_rest(&jm->jobs);
}

void jobmanager_free(jobmanager *jm) {
    if (!jm) return;
    transport_stop_listening(jm->transport);
    jobs_free(&jm->jobs);
    while (jm->cluster.count) members_remove(&jm->cluster, jm->cluster.all[0]);
    free(jm->cluster.all);
    handle_close(jm->watch);
    free(jm);
}
