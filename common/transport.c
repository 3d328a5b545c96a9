#include "common/transport.h"

#include <fcntl.h>
#include <unistd.h>
#include <zmq.h>

#include "common/log.h"
#include "common/postbox.h"
#include "common/zsocket.h"
#include "weir/context.h"

/* A ROUTER names a peer that left only by failing to send to it, shortly after its monitor has told of a disconnect.
 * So a disconnect brings a few quick sweeps. */
#define QUICK_SWEEP_MS 20
#define QUICK_SWEEPS 8
/* Lets a last answer leave before the TCP connection is cut. */
#define CUT_DELAY_MS 100
#define REDIAL_MS 50
#define MAX_SOCKETS 16384
/* A peer of another version keeps trying. */
#define COMPLAINT_PAUSE_MS 60000

struct connection {
    transport *transport;
    const connection_events *events;
    void *owner;
    uint64_t sent, received;
    int64_t heard_ms, closed_ms;
    bool closed;        /* its owner has let go, and a sweep frees it */
    const char *broken; /* why the next sweep closes it */

    zsocket *dealer; /* when dialled */
    bool established;

    weir_buffer route; /* when accepted: the ROUTER's name for the peer */
    int fd;            /* -1 once the number may be another socket's */
};

struct transport {
    uv_loop_t *loop;
    void *context;
    uv_timer_t *sweeper;
    int quick_sweeps;
    connection **connections;
    size_t count;
    zsocket *router;
    const connection_events *accept_events;
    void *accept_owner;
    int64_t complain_at_ms;
    cluster_key key;
    zsocket *doorman; /* NULL without a key */
};

static void sweep(uv_timer_t *timer);

static void sweep_soon(transport *t) {
    if (!t->quick_sweeps) uv_timer_start(t->sweeper, sweep, QUICK_SWEEP_MS, 0);
    t->quick_sweeps = QUICK_SWEEPS;
}

static connection *add_connection(transport *t, const connection_events *events, void *owner) {
    connection *c = *WEIR_PUSH(t->connections, t->count) = weir_alloc(1, sizeof *c);
    *c = (connection){.transport = t, .events = events, .owner = owner, .heard_ms = weir_clock_ms(), .fd = -1};
    return c;
}

static void transmit(connection *c, const message *m) {
    zsocket *socket = c->route.size ? c->transport->router : c->dealer;
    if (c->broken || !socket) return;
    weir_buffer header = {0};
    protocol_encode(m, ++c->sent, &header);
    bool sent = !c->route.size || zsocket_send(socket, weir_buffer_view(&c->route), true);
    sent = sent && zsocket_send(socket, weir_buffer_view(&header), m->part_count > 0);
    for (uint32_t i = 0; sent && i < m->part_count; i++)
        sent = zsocket_send(socket, m->parts[i], i + 1 < m->part_count);
    weir_buffer_free(&header);
    if (sent) return;
    c->broken = "its connection closed";
    sweep_soon(c->transport);
}

void connection_send(connection *c, const message *m) {
    if (!c->closed) transmit(c, m);
}

void connection_close(connection *c) {
    if (!c || c->closed) return;
    c->closed = true;
    c->closed_ms = weir_clock_ms();
    zsocket_close(c->dealer);
    c->dealer = NULL;
    if (c->route.size) sweep_soon(c->transport);
}

static void fail_connection(connection *c, const char *why) {
    if (c->closed) return;
    connection_close(c);
    bool known_to_owner = !c->route.size || c->received;
    if (known_to_owner && c->events->closed) c->events->closed(c->owner, c, why);
}

static void complain_of_version(transport *t) {
    if (weir_clock_ms() < t->complain_at_ms) return;
    t->complain_at_ms = weir_clock_ms() + COMPLAINT_PAUSE_MS;
    log_write(LOG_WARNING, "refused a Weir whose protocol version is not %d\nhint: Run the same release on every host.",
              PROTOCOL_VERSION);
}

static void receive(connection *c, const weir_bytes *frames, uint32_t count) {
    if (c->closed) return;
    message m;
    uint64_t sequence;
    protocol_verdict verdict = protocol_decode(frames[0], &m, &sequence);
    if (verdict == PROTOCOL_OTHER_VERSION) {
        /* Any answer shows the peer our version, so that both sides can say what is wrong. */
        transmit(c, &(message){.type = MESSAGE_PING});
        if (c->route.size) complain_of_version(c->transport);
        fail_connection(c, "it runs a Weir with another protocol version");
    } else if (verdict == PROTOCOL_GARBAGE) {
        fail_connection(c, "it sent something that is not a Weir message");
    } else if (sequence != c->received + 1) {
        fail_connection(c, "a message was lost on the way");
    } else {
        c->received++;
        c->heard_ms = weir_clock_ms();
        m.parts = frames + 1;
        m.part_count = count - 1;
        if (m.type != MESSAGE_PING) c->events->received(c->owner, c, &m);
    }
}

static void dealer_received(void *owner, const weir_bytes *frames, uint32_t count, int fd) {
    (void)fd;
    receive(owner, frames, count);
}

static void dealer_event(void *owner, int event, int fd) {
    (void)fd;
    connection *c = owner;
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        c->established = true;
        return;
    }
    zsocket_read_messages(c->dealer);
    fail_connection(c, c->established          ? "its connection closed"
                       : c->transport->doorman ? "what listens there lacks this --key-file, or is not Weir"
                                               : "what listens there needs a --key-file, or is not Weir");
}

static void router_received(void *owner, const weir_bytes *frames, uint32_t count, int fd) {
    transport *t = owner;
    if (count < 2) return;
    connection *c = NULL;
    for (size_t i = 0; i < t->count && !c; i++)
        if (weir_bytes_equal(weir_buffer_view(&t->connections[i]->route), frames[0])) c = t->connections[i];
    if (!c) {
        c = add_connection(t, t->accept_events, t->accept_owner);
        weir_buffer_append(&c->route, frames[0].data, frames[0].size);
        c->fd = fd;
        c->established = true;
    }
    receive(c, frames + 1, count - 1);
}

static void router_event(void *owner, int event, int fd) {
    transport *t = owner;
    if (event != ZMQ_EVENT_DISCONNECTED) return;
    for (size_t i = 0; i < t->count; i++)
        if (t->connections[i]->fd == fd) t->connections[i]->fd = -1;
    sweep_soon(t);
}

/* ZeroMQ has no call that drops one peer, so shut its TCP socket down. The number is still that peer's if a ping could
 * be routed to it and the monitor, which reports before a socket is closed, has said nothing up to the dup. */
static void cut(connection *c) {
    int copy = c->fd < 0 ? -1 : fcntl(c->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return;
    zsocket_read_events(c->transport->router);
    if (c->fd >= 0) shutdown(copy, SHUT_RDWR);
    close(copy);
    c->fd = -1;
}

static void free_connection(connection *c) {
    zsocket_close(c->dealer);
    weir_buffer_free(&c->route);
    free(c);
}

/* Returns whether the connection can be forgotten. An accepted one is kept while its peer could still send. */
static bool sweep_one(connection *c) {
    if (c->established) transmit(c, &(message){.type = MESSAGE_PING});
    if (c->broken) fail_connection(c, c->broken);
    if (!c->closed) return false;
    if (c->broken || !c->route.size) return true;
    if (weir_clock_ms() - c->closed_ms >= CUT_DELAY_MS) cut(c);
    return false;
}

static void sweep(uv_timer_t *timer) {
    transport *t = timer->data;
    if (t->router) zsocket_read_messages(t->router);
    for (size_t i = 0; i < t->count;) {
        connection *c = t->connections[i];
        if (sweep_one(c)) {
            t->connections[i] = t->connections[--t->count];
            free_connection(c);
        } else {
            i++;
        }
    }
    if (t->quick_sweeps) t->quick_sweeps--;
    uv_timer_start(t->sweeper, sweep, t->quick_sweeps ? QUICK_SWEEP_MS : TRANSPORT_PING_MS, 0);
}

/* ZeroMQ asks here, in the form of its RFC 27, whether to admit a peer that has proved to hold a key. */
static void admit_peer(void *owner, const weir_bytes *request, uint32_t count, int fd) {
    enum { VERSION, REQUEST_ID, CLIENT_KEY = 6 };
    (void)fd;
    transport *t = owner;
    bool admitted =
        count > CLIENT_KEY && weir_bytes_equal(request[CLIENT_KEY], (weir_bytes){t->key.public, CLUSTER_KEY_BYTES});
    weir_bytes none = weir_bytes_of(""),
               reply[] = {
                   request[VERSION], request[REQUEST_ID], weir_bytes_of(admitted ? "200" : "400"), none, none, none};
    for (size_t i = 0; i < WEIR_COUNT(reply); i++) zsocket_send(t->doorman, reply[i], i + 1 < WEIR_COUNT(reply));
}

static void ignore_event(void *owner, int event, int fd) {
    (void)owner, (void)event, (void)fd;
}

static void use_key(transport *t, const cluster_key *key) {
    static const zsocket_events doorman_events = {admit_peer, ignore_event};
    t->key = *key;
    t->doorman = zsocket_new(t->loop, t->context, ZMQ_REP, &doorman_events, t);
    if (t->doorman && zmq_bind(zsocket_handle(t->doorman), "inproc://zeromq.zap.01") == 0) return;
    log_write(LOG_ERROR, "could not set up the check of keys: %s", zmq_strerror(errno));
    abort();
}

static bool encrypt_socket(const transport *t, zsocket *socket, bool listens) {
    if (!t->doorman) return true;
    void *handle = zsocket_handle(socket);
    bool has_role = listens ? zmq_setsockopt(handle, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int)) == 0
                            : zmq_setsockopt(handle, ZMQ_CURVE_SERVERKEY, t->key.public, CLUSTER_KEY_BYTES) == 0 &&
                                  zmq_setsockopt(handle, ZMQ_CURVE_PUBLICKEY, t->key.public, CLUSTER_KEY_BYTES) == 0;
    return has_role && zmq_setsockopt(handle, ZMQ_CURVE_SECRETKEY, t->key.secret, CLUSTER_KEY_BYTES) == 0;
}

transport *transport_new(uv_loop_t *loop, const cluster_key *key) {
    transport *t = weir_alloc(1, sizeof *t);
    t->loop = loop;
    t->context = zmq_ctx_new();
    zmq_ctx_set(t->context, ZMQ_MAX_SOCKETS, MAX_SOCKETS);
    zmq_ctx_set(t->context, ZMQ_BLOCKY, false);
    if (key) use_key(t, key);
    t->sweeper = timer_new(loop, t);
    uv_timer_start(t->sweeper, sweep, TRANSPORT_PING_MS, 0);
    return t;
}

void transport_free(transport *t) {
    if (!t) return;
    for (size_t i = 0; i < t->count; i++) free_connection(t->connections[i]);
    free(t->connections);
    zsocket_close(t->router);
    zsocket_close(t->doorman);
    handle_close(t->sweeper);
    while (zmq_ctx_term(t->context) != 0 && errno == EINTR) continue;
    free(t);
}

uv_loop_t *transport_loop(transport *t) {
    return t->loop;
}

static bool attach(const transport *t, zsocket *socket, const address *a, bool listens) {
    if (!socket || !encrypt_socket(t, socket, listens)) return false;
    zsocket_set(socket, ZMQ_IPV6, address_is_ipv6(a));
    char *endpoint = weir_format("tcp://%s", address_format(a).text);
    bool attached = (listens ? zmq_bind : zmq_connect)(zsocket_handle(socket), endpoint) == 0;
    free(endpoint);
    return attached;
}

weir_status transport_listen(transport *t, address *where, const connection_events *events, void *owner,
                             weir_error *err) {
    static const zsocket_events router_events = {router_received, router_event};
    t->accept_events = events;
    t->accept_owner = owner;
    t->router = zsocket_new(t->loop, t->context, ZMQ_ROUTER, &router_events, t);
    if (t->router) {
        zsocket_set(t->router, ZMQ_ROUTER_MANDATORY, true);
        /* Without a domain, ZeroMQ takes any stray bytes for its oldest protocol and keeps the connection. */
        zmq_setsockopt(zsocket_handle(t->router), ZMQ_ZAP_DOMAIN, "weir", strlen("weir"));
    }
    if (!attach(t, t->router, where, true)) {
        weir_error_set(err, (weir_sql_pos){0}, "could not listen on %s: %s", address_format(where).text,
                       zmq_strerror(errno));
        weir_hint(err, "Choose a free port and an address of this host with --listen.");
        return WEIR_UNAVAILABLE;
    }
    char bound[sizeof(address_text)];
    size_t size = sizeof bound;
    zmq_getsockopt(zsocket_handle(t->router), ZMQ_LAST_ENDPOINT, bound, &size);
    return address_parse(bound + strlen("tcp://"), where, err);
}

void transport_stop_listening(transport *t) {
    for (size_t i = 0; i < t->count; i++) {
        connection *c = t->connections[i];
        if (!c->route.size) continue;
        connection_close(c);
        c->broken = "the listener closed";
    }
    zsocket_close(t->router);
    t->router = NULL;
}

connection *transport_dial(transport *t, const address *peer, const connection_events *events, void *owner) {
    static const zsocket_events dealer_events = {dealer_received, dealer_event};
    connection *c = add_connection(t, events, owner);
    c->dealer = zsocket_new(t->loop, t->context, ZMQ_DEALER, &dealer_events, c);
    if (c->dealer) zsocket_set(c->dealer, ZMQ_RECONNECT_IVL, REDIAL_MS);
    if (!attach(t, c->dealer, peer, false)) {
        c->broken = zmq_strerror(errno);
        sweep_soon(t);
    }
    return c;
}

void connection_set_events(connection *c, const connection_events *events, void *owner) {
    c->events = events;
    c->owner = owner;
}

int64_t connection_silence_ms(const connection *c) {
    return weir_clock_ms() - c->heard_ms;
}
