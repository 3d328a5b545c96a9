/* A ZeroMQ socket on the event loop, with its monitor. Only transport.c needs this. */
#ifndef COMMON_ZSOCKET_H
#define COMMON_ZSOCKET_H

#include <uv.h>

#include "weir/memory.h"

typedef struct zsocket zsocket;

typedef struct {
    /* One multipart message. fd is the TCP socket that it came over. */
    void (*received)(void *owner, const weir_bytes *frames, uint32_t count, int fd);
    /* ZMQ_EVENT_HANDSHAKE_SUCCEEDED, or ZMQ_EVENT_DISCONNECTED with the socket's number. */
    void (*event)(void *owner, int event, int fd);
} zsocket_events;

/* NULL, with errno set, when out of descriptors. */
zsocket *zsocket_new(uv_loop_t *loop, void *context, int type, const zsocket_events *events, void *owner);
/* Drops what is unsent. Allowed within a callback; none follows. */
void zsocket_close(zsocket *s);
void *zsocket_handle(zsocket *s);
void zsocket_set(zsocket *s, int option, int value);
/* Copies the frame, and never blocks. False if a ROUTER's peer is gone. */
bool zsocket_send(zsocket *s, weir_bytes frame, bool more);
/* Delivers now what has arrived. Not from within the callback that it would call. */
void zsocket_read_messages(zsocket *s);
void zsocket_read_events(zsocket *s);

#endif
