#include "common/postbox.h"

#include <pthread.h>

#include "weir/memory.h"

struct postbox {
    uv_async_t wake; /* first, so that handle_close frees the box */
    pthread_mutex_t lock;
    queue items;
};

static void deliver(uv_async_t *wake) {
    postbox *box = (postbox *)wake;
    pthread_mutex_lock(&box->lock);
    queue items = queue_take_all(&box->items);
    pthread_mutex_unlock(&box->lock);
    for (post *item; (item = queue_pop(&items));) item->on_loop(item);
}

postbox *postbox_new(uv_loop_t *loop) {
    postbox *box = weir_alloc(1, sizeof *box);
    uv_async_init(loop, &box->wake, deliver);
    pthread_mutex_init(&box->lock, NULL);
    return box;
}

void postbox_send(postbox *box, post *item) {
    pthread_mutex_lock(&box->lock);
    queue_push(&box->items, item);
    uv_async_send(&box->wake);
    pthread_mutex_unlock(&box->lock);
}

void postbox_close(postbox *box) {
    deliver(&box->wake);
    handle_close(box);
}

uv_timer_t *timer_new(uv_loop_t *loop, void *owner) {
    uv_timer_t *timer = weir_alloc(1, sizeof *timer);
    uv_timer_init(loop, timer);
    timer->data = owner;
    return timer;
}

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

void handle_close(void *handle) {
    if (handle) uv_close(handle, free_handle);
}
