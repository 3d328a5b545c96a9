/* HTTP requests that can be cancelled, and that tell the user when they take long. It follows no redirect by itself,
 * and uses no proxy. */
#ifndef CONNECTORS_SHARED_HTTP_H
#define CONNECTORS_SHARED_HTTP_H

#include "weir/context.h"

/* Keeps its connections open. One thread at a time. */
typedef struct http_client http_client;

typedef struct {
    const char *method, *url;
    /* The body, if it has one. `read` gives the bytes at an offset: at least one, or 0 on failure. */
    uint64_t body_bytes;
    size_t (*read)(void *owner, uint64_t offset, void *out, size_t size);
    void *owner;
    size_t max_reply_bytes;
} http_request;

/* It lasts until the client's next request. */
typedef struct {
    long status;
    weir_bytes body;
    const char *location; /* of a redirect, or NULL */
} http_reply;

http_client *http_new(const weir_context *context);
void http_free(http_client *client);
/* Any status is a success here. */
weir_status http_send(http_client *client, const http_request *request, http_reply *reply, weir_error *err);
/* Appends text as a part of a URL, with its slashes as they are. */
void http_append_path(weir_buffer *out, const char *text);

#endif
