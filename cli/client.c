#include "cli/client.h"

#include <strings.h>

#include "common/suggest.h"

static job_status *find_status(const client *c, const unique_id *id) {
    for (uint32_t i = 0; i < c->job_count; i++)
        if (id_equal(&c->jobs[i].id, id)) return &c->jobs[i];
    return NULL;
}

const job_status *client_status(const client *c, const unique_id *id) {
    return find_status(c, id);
}

static void take_status(client *c, unpacker *in) {
    job_status status;
    unpack_job_status(in, &status);
    if (in->failed) return;
    job_status *known = find_status(c, &status.id);
    *(known ? known : WEIR_PUSH(c->jobs, c->job_count)) = status;
}

static void log_warnings(weir_bytes text) {
    char *copy = weir_strndup((const char *)text.data, text.size), *rest = copy;
    for (char *line; (line = strsep(&rest, "\n"));)
        if (*line) log_write(LOG_WARNING, "%s", line);
    free(copy);
}

static void on_message(void *owner, connection *from, const message *m) {
    (void)from;
    client *c = owner;
    if (m->type == MESSAGE_STATUS) {
        take_status(c, &(unpacker){.input = m->body});
    } else if (m->type == MESSAGE_WARNING) {
        log_warnings(m->body);
    } else if (m->type == MESSAGE_RESULT) {
        if (c->on_result) c->on_result(c->owner, m);
    } else {
        c->answer_body.size = 0;
        weir_buffer_append(&c->answer_body, m->body.data, m->body.size);
        c->answer = (message){.type = m->type, .job = m->job, .body = weir_buffer_view(&c->answer_body)};
        c->answered = true;
    }
}

static void on_closed(void *owner, connection *from, const char *why) {
    client *c = owner;
    connection_close(from);
    c->leader.connection = NULL;
    c->why = why;
}

static void on_found(void *owner, const leader *l) {
    static const connection_events events = {on_message, on_closed};
    client *c = owner;
    c->leader = *l;
    connection_set_events(l->connection, &events, c);
}

weir_status client_connect(client *c, process *p, const address *addresses, uint32_t count,
                           const weir_options *settings, weir_error *err) {
    *c = (client){.process = p, .timeout_ms = weir_option_int(settings, "client.timeout")};
    discovery *d = discovery_start(p->transport, addresses, count, on_found, c);
    for (int64_t deadline_ms = weir_clock_ms() + c->timeout_ms; !c->leader.connection && weir_clock_ms() < deadline_ms;)
        process_turn(p);
    weir_status status = WEIR_OK;
    if (!c->leader.connection) {
        status =
            weir_fail(err, WEIR_UNAVAILABLE, "could not reach a JobManager at %s%s: %s", address_format(addresses).text,
                      count > 1 ? " or the other addresses" : "", discovery_problem(d));
        weir_hint(err, "Start one with `weir jobmanager`, or give its address with -m.");
    }
    discovery_free(d);
    return status;
}

int client_session(const arguments *args, int (*use)(client *c, void *data), void *data) {
    address *addresses;
    uint32_t count;
    weir_error err;
    if (arguments_jobmanagers(args, &addresses, &count, &err) != WEIR_OK) {
        free(addresses);
        return process_fail(&err, EXIT_REJECTED);
    }
    process p;
    client c;
    process_open(&p);
    bool connected = client_connect(&c, &p, addresses, count, &args->settings, &err) == WEIR_OK;
    int exit_status = connected ? use(&c, data) : process_fail(&err, EXIT_FAILED);
    client_close(&c);
    process_close(&p);
    free(addresses);
    return exit_status;
}

void client_close(client *c) {
    connection_close(c->leader.connection);
    weir_buffer_free(&c->answer_body);
    free(c->jobs);
    *c = (client){0};
}

weir_status client_turn(client *c, weir_error *err) {
    if (c->leader.connection) {
        process_turn(c->process);
        return WEIR_OK;
    }
    weir_error_set(err, (weir_sql_pos){0}, "lost the JobManager at %s: %s", address_format(&c->leader.address).text,
                   c->why);
    weir_hint(err, "Once it is back, `weir list` shows what became of the jobs.");
    return WEIR_UNAVAILABLE;
}

void client_send(client *c, message m) {
    m.epoch = c->leader.epoch;
    if (c->leader.connection) connection_send(c->leader.connection, &m);
}

static weir_status take_refusal(const client *c, weir_error *err) {
    if (!c->answered || c->answer.type != MESSAGE_REFUSED) return WEIR_OK;
    unpack_error(&(unpacker){.input = c->answer.body}, err);
    return WEIR_UNAVAILABLE;
}

static weir_status await_answer(client *c, weir_error *err) {
    for (int64_t deadline_ms = weir_clock_ms() + c->timeout_ms; !c->answered;) {
        if (c->leader.connection && weir_clock_ms() > deadline_ms)
            on_closed(c, c->leader.connection, "it does not answer");
        WEIR_TRY(client_turn(c, err));
    }
    return take_refusal(c, err);
}

weir_status client_cancel(client *c, const unique_id *id, weir_error *err) {
    c->answered = false;
    client_send(c, (message){.type = MESSAGE_END_JOB, .job = *id, .number = END_CANCEL});
    while (!job_state_is_over(client_status(c, id)->state)) {
        WEIR_TRY(take_refusal(c, err));
        WEIR_TRY(client_turn(c, err));
    }
    return WEIR_OK;
}

weir_status client_submit(client *c, const graph *g, const char *label, const unique_id *resume, unique_id *id,
                          weir_error *err) {
    weir_buffer plan = {0}, body = {0};
    graph_encode(g, &plan);
    pack_text(&body, label);
    pack_bytes(&body, weir_buffer_view(&plan));
    c->answered = false;
    client_send(c, (message){.type = MESSAGE_SUBMIT, .job = *resume, .body = weir_buffer_view(&body)});
    weir_buffer_free(&body);
    weir_buffer_free(&plan);
    WEIR_TRY(await_answer(c, err));
    *id = c->answer.job;
    return WEIR_OK;
}

weir_status client_list(client *c, weir_error *err) {
    c->answered = false;
    client_send(c, (message){.type = MESSAGE_LIST});
    WEIR_TRY(await_answer(c, err));
    unpacker in = {.input = c->answer.body};
    for (uint32_t count = unpack_count(&in); count > 0 && !in.failed; count--) take_status(c, &in);
    return unpack_done(&in) ? WEIR_OK : weir_fail(err, WEIR_UNAVAILABLE, "could not read the JobManager's answer");
}

typedef enum { BY_ID, BY_LIVE_NAME, BY_NAME, BY_PREFIX, WAYS_TO_MATCH } way_to_match;

static bool matches(const job_status *job, const char *wanted, way_to_match way) {
    if (way == BY_ID) return strcasecmp(job->id.text, wanted) == 0;
    if (way == BY_PREFIX) return *wanted && strncasecmp(job->id.text, wanted, strlen(wanted)) == 0;
    return strcmp(job->name, wanted) == 0 && (way == BY_NAME || !job_state_is_over(job->state));
}

/* A name means the job that runs under it or, if none does, the latest that did. */
weir_status client_find_job(client *c, const char *wanted, unique_id *id, weir_error *err) {
    WEIR_TRY(client_list(c, err));
    for (way_to_match way = 0; way < WAYS_TO_MATCH; way++) {
        uint32_t found = 0;
        for (uint32_t i = 0; i < c->job_count; i++) {
            if (!matches(&c->jobs[i], wanted, way)) continue;
            *id = c->jobs[i].id;
            found++;
        }
        if (found == 1 || (found && way == BY_NAME)) return WEIR_OK;
        if (!found) continue;
        weir_error_set(err, (weir_sql_pos){0}, "'%s' fits %u jobs", wanted, found);
        weir_hint(err, "Give the job's id, which `weir list` shows.");
        return WEIR_INVALID;
    }
    suggestion nearest = {.wanted = wanted};
    for (uint32_t i = 0; i < c->job_count; i++) suggest_offer(&nearest, c->jobs[i].name);
    weir_error_set(err, (weir_sql_pos){0}, "there is no job '%s'", wanted);
    if (nearest.best)
        weir_hint(err, "Did you mean '%s'?", nearest.best);
    else
        weir_hint(err, "`weir list` shows the jobs. Give an id, the start of one, or a name.");
    return WEIR_INVALID;
}
