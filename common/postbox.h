/* Hands work from any thread to the event loop, in order. */
#ifndef COMMON_POSTBOX_H
#define COMMON_POSTBOX_H

#include <uv.h>

#include "common/queue.h"

typedef struct postbox postbox;

/* The first member of whatever is posted. The function owns it from its call on. */
typedef struct post post;
struct post {
    queue_link link;
    void (*on_loop)(post *self);
};

postbox *postbox_new(uv_loop_t *loop);
void postbox_send(postbox *box, post *item);
/* On the loop, once no thread will send again. Delivers what is left. */
void postbox_close(postbox *box);

/* A timer that lives on the heap, so that its owner may be freed as soon as it has closed it. */
uv_timer_t *timer_new(uv_loop_t *loop, void *owner);
/* Closes a handle that is a heap allocation of its own, and frees it once libuv is done with it. NULL is allowed. */
void handle_close(void *handle);

#endif
