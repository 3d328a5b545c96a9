#include "connectors/shared/patience.h"

/* A wait is worth telling the user of from here on. */
#define PATIENCE_MS 1000

static weir_status wait_and_say_so(const weir_context *context, const awaited_server *server, short events, bool *ready,
                                   weir_error *err) {
    char *reason = server->subject ? weir_format("waiting for table %s at %s, which is locked or does not answer",
                                                 server->subject, server->address)
                                   : weir_format("waiting for an answer from %s", server->address);
    weir_set_waiting(context, reason);
    int timeout_ms = server->timeout_ms ? WEIR_MAX(server->timeout_ms - PATIENCE_MS, 0) : -1;
    weir_status status = weir_wait(context, server->fd, events, timeout_ms, ready, err);
    weir_set_waiting(context, NULL);
    free(reason);
    return status;
}

weir_status patience_wait(const weir_context *context, const awaited_server *server, short events, weir_error *err) {
    bool ready = false;
    WEIR_TRY(weir_wait(context, server->fd, events, PATIENCE_MS, &ready, err));
    if (!ready) WEIR_TRY(wait_and_say_so(context, server, events, &ready, err));
    if (ready) return WEIR_OK;
    return weir_fail(err, WEIR_UNAVAILABLE, "no answer from %s in %d s", server->address,
                     WEIR_MAX(server->timeout_ms, PATIENCE_MS) / 1000);
}
