#include "cli/client.h"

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

static weir_status find_leader(client *c, bool until_signal, weir_error *err) {
    const address *addresses = c->addresses;
    uint32_t count = c->address_count;
    discovery *d = discovery_start(c->process->transport, addresses, count, on_found, c);
    for (int64_t deadline_ms = weir_clock_ms() + c->timeout_ms;
         !c->leader.connection && weir_clock_ms() < deadline_ms && !(until_signal && c->process->signals);)
        process_turn(c->process);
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

weir_status client_connect(client *c, process *p, const address *addresses, uint32_t count,
                           const weir_options *settings, weir_error *err) {
    *c = (client){.process = p,
                  .addresses = addresses,
                  .address_count = count,
                  .timeout_ms = weir_option_int(settings, "client.timeout")};
    return find_leader(c, false, err);
}

weir_status client_reconnect(client *c, weir_error *err) {
    return find_leader(c, true, err);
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
    process_open(&p, args->key);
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
        int64_t before_ms = weir_clock_ms();
        process_turn(c->process);
        int64_t now_ms = weir_clock_ms();
        if (now_ms - before_ms > 2 * TRANSPORT_PING_MS) c->awake_ms = now_ms;
        int64_t silence_ms =
            c->leader.connection ? WEIR_MIN(connection_silence_ms(c->leader.connection), now_ms - c->awake_ms) : 0;
        if (silence_ms > c->timeout_ms + TRANSPORT_PING_MS) on_closed(c, c->leader.connection, "it does not answer");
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

weir_status client_take_refusal(client *c, weir_error *err) {
    if (!c->answered || c->answer.type != MESSAGE_REFUSED) return WEIR_OK;
    c->answered = false;
    unpack_error(&(unpacker){.input = c->answer.body}, err);
    return WEIR_UNAVAILABLE;
}

weir_status client_ask(client *c, message request, weir_error *err) {
    c->answered = false;
    client_send(c, request);
    while (!c->answered) WEIR_TRY(client_turn(c, err));
    return client_take_refusal(c, err);
}

weir_status client_end_job(client *c, const unique_id *id, end_request request, weir_error *err) {
    c->answered = false;
    client_send(c, (message){.type = MESSAGE_END_JOB, .job = *id, .number = request});
    while (!job_state_is_over(client_status(c, id)->state)) {
        WEIR_TRY(client_take_refusal(c, err));
        WEIR_TRY(client_turn(c, err));
    }
    return WEIR_OK;
}

weir_status client_submit(client *c, const client_submission *s, unique_id *id, weir_error *err) {
    job_status *outdated = find_status(c, &s->resume);
    if (outdated) *outdated = c->jobs[--c->job_count];
    weir_buffer plan = {0}, body = {0};
    pack_text(&body, s->label ? s->label : "");
    pack_bytes(&body, s->savepoint);
    for (uint32_t i = 0; i < s->graph_count; i++) {
        plan.size = 0;
        graph_encode(&s->graphs[i], &plan);
        pack_bytes(&body, weir_buffer_view(&plan));
    }
    weir_status status = client_ask(
        c,
        (message){.type = MESSAGE_SUBMIT, .job = s->resume, .number = s->parallelism, .body = weir_buffer_view(&body)},
        err);
    weir_buffer_free(&body);
    weir_buffer_free(&plan);
    WEIR_TRY(status);
    *id = c->answer.job;
    return WEIR_OK;
}

weir_status client_list(client *c, weir_error *err) {
    WEIR_TRY(client_ask(c, (message){.type = MESSAGE_LIST}, err));
    unpacker in = {.input = c->answer.body};
    for (uint32_t count = unpack_count(&in); count > 0 && !in.failed; count--) take_status(c, &in);
    return unpack_done(&in) ? WEIR_OK : weir_fail(err, WEIR_UNAVAILABLE, "could not read the JobManager's answer");
}

void client_tell_how_to_resume(const client *c, const unique_id *id) {
    log_write(LOG_PROGRESS, "to go on once the cause is cured: weir resume %s -m %s", id->text,
              address_format(&c->leader.address).text);
}
