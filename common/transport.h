/* Connections between processes, over ZeroMQ, on the event loop's thread.
 *
 * ZeroMQ drops and reconnects in silence. A connection here does neither: it delivers every message in order or it
 * closes, and it stays closed. Messages are numbered to that end, and a ping each second exposes a lost last one. */
#ifndef COMMON_TRANSPORT_H
#define COMMON_TRANSPORT_H

#include <uv.h>

#include "common/address.h"
#include "common/cluster_key.h"
#include "common/protocol.h"

#define TRANSPORT_PING_MS 1000

typedef struct transport transport;
typedef struct connection connection;

typedef struct {
    /* The message is borrowed for the call. */
    void (*received)(void *owner, connection *c, const message *m);
    /* Optional. The peer left or broke the protocol. The connection must not be used after this returns. */
    void (*closed)(void *owner, connection *c, const char *why);
} connection_events;

/* With a key, which is copied, all traffic is encrypted, and only peers that have the same one get through. */
transport *transport_new(uv_loop_t *loop, const cluster_key *key);
/* Closes what is still open, without callbacks. */
void transport_free(transport *t);
uv_loop_t *transport_loop(transport *t);

/* Once per transport, on a resolved address. Port 0 is replaced by the one chosen. A peer's first message brings its
 * connection into being. */
weir_status transport_listen(transport *t, address *where, const connection_events *events, void *owner,
                             weir_error *err);
/* Closes the listener and its connections, without callbacks. */
void transport_stop_listening(transport *t);
/* Tries until the peer answers or the caller closes; what is sent meanwhile waits. */
connection *transport_dial(transport *t, const address *peer, const connection_events *events, void *owner);

/* Copies the message. If the peer is gone, `closed` tells so later. */
void connection_send(connection *c, const message *m);
/* Gives the connection up, with no callback. NULL is allowed. */
void connection_close(connection *c);
void connection_set_events(connection *c, const connection_events *events, void *owner);
/* Time since anything came from the peer, or since dialling. */
int64_t connection_silence_ms(const connection *c);

#endif
