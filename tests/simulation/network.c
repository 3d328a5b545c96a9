#include "network.h"

#include "common/queue.h"

#define RETRY_MS 50

struct transport {
    sim_process *process;
    const connection_events *events;
    void *owner;
};

typedef struct {
    queue_link link;
    weir_buffer header; /* empty for the news that the connection has closed */
    weir_bytes *parts;
    uint32_t part_count;
} packet;

/* One end. */
struct connection {
    sim_process *process;
    uint32_t peer_host;
    connection *peer; /* NULL until the first packet has found a listener */
    const connection_events *events;
    void *owner;
    queue outgoing;
    sim_event departure;
    bool closed, broken; /* the second: it has lost a message, and sends no more */
    int64_t heard_ms;
};

static transport *listeners[NETWORK_HOSTS];
static int64_t cut_until_ms[NETWORK_HOSTS][NETWORK_HOSTS];
static connection **connections;
static size_t connection_count;

void network_cut(uint32_t host, uint32_t other, int64_t ms) {
    cut_until_ms[host][other] = cut_until_ms[other][host] = world.now_ms + ms;
}

bool network_is_cut(uint32_t host, uint32_t other) {
    return cut_until_ms[host][other] > world.now_ms;
}

static bool hears(const connection *c, const sim_process *peer) {
    return !peer->dead && peer->paused_until_ms <= world.now_ms && !network_is_cut(c->process->host, peer->host);
}

static void depart(void *owner);

static connection *add_connection(sim_process *p, uint32_t peer_host, const connection_events *events, void *owner) {
    connection *c = *WEIR_PUSH(connections, connection_count) = weir_alloc(1, sizeof *c);
    *c = (connection){.process = p, .peer_host = peer_host, .events = events, .owner = owner, .heard_ms = world.now_ms};
    c->departure = (sim_event){.run = depart, .owner = c};
    return c;
}

static void arrive(connection *to, packet *p) {
    message m;
    uint64_t unused;
    to->heard_ms = world.now_ms;
    world.process = to->process;
    if (p->header.size) {
        sim_require(protocol_decode(weir_buffer_view(&p->header), &m, &unused) == PROTOCOL_GOOD,
                    "a message is malformed");
        m.parts = p->parts;
        m.part_count = p->part_count;
        to->events->received(to->owner, to, &m);
    } else {
        connection_close(to);
        if (to->events->closed) to->events->closed(to->owner, to, "its connection closed");
    }
    if (to->process->after_event) to->process->after_event(to->process);
}

static void depart(void *owner) {
    connection *c = owner;
    transport *listener = listeners[c->peer_host];
    if (!c->peer && listener && hears(c, listener->process) && !c->closed) {
        c->peer = add_connection(listener->process, c->process->host, listener->events, listener->owner);
        c->peer->peer = c;
    }
    if (c->peer ? c->peer->closed : c->closed) return;
    if (!c->peer || !hears(c, c->peer->process)) {
        sim_schedule(&c->departure, RETRY_MS);
        return;
    }
    packet *p = queue_pop(&c->outgoing);
    if (c->outgoing.first) sim_schedule(&c->departure, sim_below(4) ? 0 : sim_delay_ms());
    arrive(c->peer, p);
    weir_buffer_free(&p->header);
    free(p);
}

static void enqueue(connection *c, packet *p, int64_t delay_ms) {
    queue_push(&c->outgoing, p);
    if (!c->departure.order) sim_schedule(&c->departure, delay_ms);
}

void connection_send(connection *c, const message *m) {
    if (c->closed || c->broken) return;
    packet *p = weir_alloc(1, sizeof *p);
    c->broken = sim_misfortune(1500);
    if (c->broken) {
        enqueue(c, p, sim_below(TRANSPORT_PING_MS));
        return;
    }
    protocol_encode(m, 0, &p->header);
    for (uint32_t i = 0; i < m->part_count; i++) {
        weir_buffer copy = {0};
        weir_buffer_append(&copy, m->parts[i].data, m->parts[i].size);
        *WEIR_PUSH(p->parts, p->part_count) = weir_buffer_view(&copy);
    }
    enqueue(c, p, sim_delay_ms());
}

void connection_close(connection *c) {
    if (!c || c->closed) return;
    c->closed = true;
    if (sim_misfortune(2)) c->outgoing = (queue){0};
    enqueue(c, weir_alloc(1, sizeof(packet)), sim_delay_ms());
}

void network_detach(const sim_process *p) {
    for (size_t i = 0; i < connection_count; i++)
        if (connections[i]->process == p) connection_close(connections[i]);
}

transport *network_attach(void) {
    transport *t = weir_alloc(1, sizeof *t);
    t->process = world.process;
    return t;
}

uv_loop_t *transport_loop(transport *t) {
    (void)t;
    return NULL;
}

weir_status transport_listen(transport *t, address *where, const connection_events *events, void *owner,
                             weir_error *err) {
    (void)err;
    t->events = events;
    t->owner = owner;
    listeners[where->port] = t;
    return WEIR_OK;
}

void transport_stop_listening(transport *t) {
    listeners[t->process->host] = NULL;
}

connection *transport_dial(transport *t, const address *peer, const connection_events *events, void *owner) {
    return add_connection(t->process, peer->port, events, owner);
}

void connection_set_events(connection *c, const connection_events *events, void *owner) {
    c->events = events;
    c->owner = owner;
}

/* Pings are not sent, but taken to arrive whenever they could. */
int64_t connection_silence_ms(const connection *c) {
    return c->peer && !c->peer->closed && hears(c, c->peer->process) ? 0 : world.now_ms - c->heard_ms;
}
