#include "common/discovery.h"

#include "common/postbox.h"

#define RETRY_MS 250
/* After a partition, TCP would wait up to minutes before it tried again. */
#define REDIAL_MS 4000

struct discovery {
    transport *transport;
    const address *addresses;
    connection **connections; /* NULL where the next retry dials again */
    uint32_t count;
    uv_timer_t *retry;
    const char *problem;
    void (*found)(void *owner, const leader *l);
    void *owner;
};

static uint32_t take_connection(discovery *d, const connection *c) {
    uint32_t index = 0;
    while (d->connections[index] != c) index++;
    d->connections[index] = NULL;
    return index;
}

static void stop(discovery *d) {
    uv_timer_stop(d->retry);
    for (uint32_t i = 0; i < d->count; i++) {
        connection_close(d->connections[i]);
        d->connections[i] = NULL;
    }
}

static void on_message(void *owner, connection *c, const message *m) {
    discovery *d = owner;
    unpacker in = {.input = m->body};
    leader l = {.connection = c, .address = d->addresses[take_connection(d, c)], .epoch = m->epoch};
    l.heartbeat_interval_ms = unpack_int(&in);
    l.heartbeat_timeout_ms = unpack_int(&in);
    if (m->type != MESSAGE_WELCOME || !unpack_done(&in) || l.heartbeat_interval_ms <= 0) {
        d->problem = m->type == MESSAGE_REFUSED ? "only a standby answers" : "what listens there is not a JobManager";
        connection_close(c);
        return;
    }
    stop(d);
    d->found(d->owner, &l);
}

static void on_closed(void *owner, connection *c, const char *why) {
    discovery *d = owner;
    take_connection(d, c);
    d->problem = why;
}

static void dial_all(uv_timer_t *timer) {
    static const connection_events events = {on_message, on_closed};
    discovery *d = timer->data;
    for (uint32_t i = 0; i < d->count; i++) {
        if (d->connections[i] && connection_silence_ms(d->connections[i]) < REDIAL_MS) continue;
        connection_close(d->connections[i]);
        d->connections[i] = transport_dial(d->transport, &d->addresses[i], &events, d);
        connection_send(d->connections[i], &(message){.type = MESSAGE_HELLO});
    }
}

discovery *discovery_start(transport *t, const address *addresses, uint32_t count,
                           void (*found)(void *owner, const leader *l), void *owner) {
    discovery *d = weir_alloc(1, sizeof *d);
    *d = (discovery){.transport = t,
                     .addresses = addresses,
                     .connections = weir_alloc(count, sizeof *d->connections),
                     .count = count,
                     .retry = timer_new(transport_loop(t), d),
                     .problem = "nothing answers there",
                     .found = found,
                     .owner = owner};
    uv_timer_start(d->retry, dial_all, 0, RETRY_MS);
    return d;
}

const char *discovery_problem(const discovery *d) {
    return d->problem;
}

void discovery_free(discovery *d) {
    if (!d) return;
    stop(d);
    handle_close(d->retry);
    free(d->connections);
    free(d);
}
