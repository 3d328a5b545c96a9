#include "common/zsocket.h"

#include <stdio.h>
#include <zmq.h>

#include "common/postbox.h"
#include "weir/column.h"

/* A column of a batch is one frame, and the last value that fills it may be of the largest size. */
#define MAX_FRAME_BYTES (3 * (int64_t)WEIR_MAX_VALUE_BYTES)
#define HANDSHAKE_LIMIT_MS 10000
/* Timers and other sockets get their turn after this many messages. */
#define MESSAGES_PER_TURN 256

struct zsocket {
    /* ZeroMQ's descriptor signals an edge, which any call on the socket may swallow. So after each send, and when a
     * turn ends early, this looks again. First, so that handle_close frees the whole. */
    uv_idle_t recheck;
    uv_poll_t *socket_poll, *monitor_poll;
    void *socket, *monitor; /* NULL once closed */
    const zsocket_events *events;
    void *owner;
};

static void recheck(uv_idle_t *idle) {
    uv_idle_stop(idle);
    zsocket_read_messages((zsocket *)idle);
}

/* A zmq_msg_t may hold a small frame within itself and must not be moved, so each has an allocation of its own. */
static uint32_t receive_multipart(void *socket, zmq_msg_t ***frames) {
    uint32_t count = 0;
    for (bool more = true; more;) {
        zmq_msg_t *frame = weir_alloc(1, sizeof *frame);
        zmq_msg_init(frame);
        if (zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) >= 0) {
            *WEIR_PUSH(*frames, count) = frame;
            more = zmq_msg_more(frame);
        } else {
            more = errno == EINTR;
            free(frame);
        }
    }
    return count;
}

static void deliver_event(zsocket *s, const weir_bytes *frames) {
    uint16_t event;
    uint32_t value;
    memcpy(&event, frames[0].data, sizeof event);
    memcpy(&value, frames[0].data + sizeof event, sizeof value);
    s->events->event(s->owner, event, (int)value);
}

static bool read_one(zsocket *s, void *socket) {
    zmq_msg_t **frames = NULL;
    uint32_t count = socket ? receive_multipart(socket, &frames) : 0;
    if (!count) return false;
    weir_bytes *views = weir_alloc(count, sizeof *views);
    for (uint32_t i = 0; i < count; i++) views[i] = (weir_bytes){zmq_msg_data(frames[i]), zmq_msg_size(frames[i])};
    if (socket == s->monitor)
        deliver_event(s, views);
    else
        s->events->received(s->owner, views, count, zmq_msg_get(frames[count - 1], ZMQ_SRCFD));
    for (uint32_t i = 0; i < count; i++) {
        zmq_msg_close(frames[i]);
        free(frames[i]);
    }
    free(views);
    free(frames);
    return true;
}

void zsocket_read_messages(zsocket *s) {
    for (int i = 0; i < MESSAGES_PER_TURN; i++)
        if (!read_one(s, s->socket)) return;
    if (s->socket) uv_idle_start(&s->recheck, recheck);
}

void zsocket_read_events(zsocket *s) {
    while (read_one(s, s->monitor)) continue;
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    zsocket *s = poll->data;
    if (poll == s->monitor_poll)
        zsocket_read_events(s);
    else
        zsocket_read_messages(s);
}

static uv_poll_t *watch(uv_loop_t *loop, zsocket *s, void *socket) {
    int fd;
    size_t size = sizeof fd;
    zmq_getsockopt(socket, ZMQ_FD, &fd, &size);
    uv_poll_t *poll = weir_alloc(1, sizeof *poll);
    uv_poll_init(loop, poll, fd);
    poll->data = s;
    uv_poll_start(poll, UV_READABLE, on_readable);
    return poll;
}

static bool open_sockets(zsocket *s, void *context, int type) {
    static unsigned long monitors;
    char name[48];
    snprintf(name, sizeof name, "inproc://monitor-%lu", monitors++);
    s->socket = zmq_socket(context, type);
    s->monitor = zmq_socket(context, ZMQ_PAIR);
    if (s->socket && s->monitor &&
        zmq_socket_monitor(s->socket, name, ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED) == 0 &&
        zmq_connect(s->monitor, name) == 0)
        return true;
    int cause = errno;
    if (s->socket) zmq_close(s->socket);
    if (s->monitor) zmq_close(s->monitor);
    errno = cause;
    return false;
}

zsocket *zsocket_new(uv_loop_t *loop, void *context, int type, const zsocket_events *events, void *owner) {
    zsocket *s = weir_alloc(1, sizeof *s);
    if (!open_sockets(s, context, type)) {
        free(s);
        return NULL;
    }
    s->events = events;
    s->owner = owner;
    /* Credits bound what is in flight. At a high-water mark ZeroMQ would drop or block instead. */
    zsocket_set(s, ZMQ_SNDHWM, 0);
    zsocket_set(s, ZMQ_LINGER, 0);
    zsocket_set(s, ZMQ_HANDSHAKE_IVL, HANDSHAKE_LIMIT_MS);
    int64_t limit = MAX_FRAME_BYTES;
    zmq_setsockopt(s->socket, ZMQ_MAXMSGSIZE, &limit, sizeof limit);
    uv_idle_init(loop, &s->recheck);
    s->socket_poll = watch(loop, s, s->socket);
    s->monitor_poll = watch(loop, s, s->monitor);
    /* A socket signals its descriptor only after a read has found it empty. */
    zsocket_read_events(s);
    uv_idle_start(&s->recheck, recheck);
    return s;
}

void zsocket_close(zsocket *s) {
    if (!s) return;
    handle_close(s->socket_poll);
    handle_close(s->monitor_poll);
    zmq_socket_monitor(s->socket, NULL, 0);
    zmq_close(s->socket);
    zmq_close(s->monitor);
    s->socket = s->monitor = NULL;
    handle_close(s);
}

void *zsocket_handle(zsocket *s) {
    return s->socket;
}

void zsocket_set(zsocket *s, int option, int value) {
    zmq_setsockopt(s->socket, option, &value, sizeof value);
}

bool zsocket_send(zsocket *s, weir_bytes frame, bool more) {
    uv_idle_start(&s->recheck, recheck);
    while (zmq_send(s->socket, frame.data, frame.size, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0)) < 0)
        if (errno != EINTR) return false;
    return true;
}
