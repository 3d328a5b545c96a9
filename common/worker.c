#include "common/worker.h"

#include <signal.h>

#include "common/log.h"
#include "weir/memory.h"

struct worker {
    postbox *box;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    queue items;
    bool ending;
};

pthread_t thread_start(void *(*run)(void *), void *argument, const char *name) {
    sigset_t blocked, before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        log_write(LOG_ERROR, "could not start a thread: %s\nhint: Raise the limit on processes.", strerror(failure));
        abort();
    }
    pthread_setname_np(thread, name);
    return thread;
}

static work *next_item(worker *w) {
    pthread_mutex_lock(&w->lock);
    while (!w->items.first && !w->ending) pthread_cond_wait(&w->changed, &w->lock);
    work *item = queue_pop(&w->items);
    pthread_mutex_unlock(&w->lock);
    return item;
}

static void *run_items(void *self) {
    worker *w = self;
    for (work *item; (item = next_item(w));) {
        item->on_worker(item);
        postbox_send(w->box, &item->done);
    }
    return NULL;
}

worker *worker_new(postbox *box, const char *name) {
    worker *w = weir_alloc(1, sizeof *w);
    w->box = box;
    pthread_mutex_init(&w->lock, NULL);
    pthread_cond_init(&w->changed, NULL);
    w->thread = thread_start(run_items, w, name);
    return w;
}

void worker_add(worker *w, work *item) {
    pthread_mutex_lock(&w->lock);
    queue_push(&w->items, item);
    pthread_cond_signal(&w->changed);
    pthread_mutex_unlock(&w->lock);
}

void worker_free(worker *w) {
    if (!w) return;
    pthread_mutex_lock(&w->lock);
    w->ending = true;
    pthread_cond_signal(&w->changed);
    pthread_mutex_unlock(&w->lock);
    pthread_join(w->thread, NULL);
    pthread_cond_destroy(&w->changed);
    pthread_mutex_destroy(&w->lock);
    free(w);
}
