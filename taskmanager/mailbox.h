/* Letters, which are all that reaches or leaves a task's thread, and the mailbox in which they wait for it. */
#ifndef TASKMANAGER_MAILBOX_H
#define TASKMANAGER_MAILBOX_H

#include <pthread.h>

#include "common/postbox.h"
#include "common/protocol.h"

/* A message that owns its contents. */
typedef struct {
    post post;
    struct deployment *deployment;
    message message; /* its body is the letter's own copy, and it has no parts */
    weir_batch rows; /* for ROWS and RESULT */
} letter;

letter *letter_new(const message *m);
void letter_free(letter *l);
void letters_free(queue *letters);

typedef struct {
    pthread_mutex_t lock;
    queue letters;
    int fd; /* readable while letters wait */
} mailbox;

/* False, with errno set, when out of descriptors. Free it either way. */
bool mailbox_init(mailbox *box);
void mailbox_free(mailbox *box);
/* From any thread. Takes the letter. */
void mailbox_put(mailbox *box, letter *l);
queue mailbox_take_all(mailbox *box);

#endif
