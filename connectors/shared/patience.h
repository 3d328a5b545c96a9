/* Waiting for a database, and telling the user when that takes long. */
#ifndef CONNECTORS_SHARED_PATIENCE_H
#define CONNECTORS_SHARED_PATIENCE_H

#include "weir/context.h"

typedef struct {
    int fd;
    const char *address;
    const char *subject; /* the table that a long wait is probably for, or NULL */
    int timeout_ms;      /* how long the server may be silent; 0: for ever */
} awaited_server;

/* Waits for one of poll()'s events. */
weir_status patience_wait(const weir_context *context, const awaited_server *server, short events, weir_error *err);

#endif
