/* A thread that runs blocking work for the event loop, one item at a time, in order. */
#ifndef COMMON_WORKER_H
#define COMMON_WORKER_H

#include <pthread.h>

#include "common/postbox.h"

typedef struct worker worker;

/* The first member of a work item. After on_worker, the item is posted to the loop as `done`. */
typedef struct work work;
struct work {
    post done;
    void (*on_worker)(work *self);
};

worker *worker_new(postbox *box, const char *name);
void worker_add(worker *w, work *item);
/* Waits for the work that was added, so call it when that has reported back. */
void worker_free(worker *w);

/* Starts a thread that takes no signals. */
pthread_t thread_start(void *(*run)(void *), void *argument, const char *name);

#endif
