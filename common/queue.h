/* A first-in, first-out list of structs whose first member is a queue_link. {0} is empty. Not thread-safe. */
#ifndef COMMON_QUEUE_H
#define COMMON_QUEUE_H

#include <stddef.h>

typedef struct queue_link {
    struct queue_link *next;
} queue_link;

typedef struct {
    queue_link *first, *last;
} queue;

static inline void queue_push(queue *q, void *item) {
    queue_link *link = item;
    link->next = NULL;
    if (q->first)
        q->last->next = link;
    else
        q->first = link;
    q->last = link;
}

/* NULL when empty. */
static inline void *queue_pop(queue *q) {
    queue_link *link = q->first;
    if (link) q->first = link->next;
    return link;
}

static inline queue queue_take_all(queue *q) {
    queue all = *q;
    *q = (queue){0};
    return all;
}

#endif
