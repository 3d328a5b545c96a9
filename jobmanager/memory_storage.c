#include <pthread.h>

#include "jobmanager/local_storage.h"

typedef struct {
    char *job, *name;
    weir_buffer data;
} blob;

typedef struct {
    storage base;
    pthread_mutex_t lock;
    blob *blobs;
    size_t count;
} memory_storage;

/* Takes the lock. NULL if there is no such blob. */
static blob *lock_and_find(memory_storage *s, const char *job, const char *name) {
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; i < s->count; i++)
        if (strcmp(s->blobs[i].job, job) == 0 && strcmp(s->blobs[i].name, name) == 0) return &s->blobs[i];
    return NULL;
}

static weir_status unlock(memory_storage *s) {
    pthread_mutex_unlock(&s->lock);
    return WEIR_OK;
}

static weir_status read_blob(storage *base, const char *job, const char *name, weir_buffer *out, bool *found,
                             weir_error *err) {
    (void)err;
    const blob *b = lock_and_find((memory_storage *)base, job, name);
    *found = b != NULL;
    if (b) weir_buffer_append(out, b->data.data, b->data.size);
    return unlock((memory_storage *)base);
}

static weir_status write_blob(storage *base, const char *job, const char *name, weir_bytes head, weir_bytes body,
                              weir_error *err) {
    (void)err;
    memory_storage *s = (memory_storage *)base;
    blob *b = lock_and_find(s, job, name);
    if (!b) *(b = WEIR_PUSH(s->blobs, s->count)) = (blob){.job = weir_strdup(job), .name = weir_strdup(name)};
    b->data.size = 0;
    weir_buffer_append(&b->data, head.data, head.size);
    weir_buffer_append(&b->data, body.data, body.size);
    return unlock(s);
}

static weir_status list(storage *base, const char *job, weir_buffer *out, weir_error *err) {
    (void)err;
    memory_storage *s = (memory_storage *)base;
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0, first; i < s->count; i++) {
        for (first = 0; strcmp(s->blobs[first].job, s->blobs[i].job) != 0;) first++;
        const char *name = job ? s->blobs[i].name : s->blobs[i].job;
        if (job ? strcmp(s->blobs[i].job, job) == 0 : first == i) weir_buffer_append(out, name, strlen(name) + 1);
    }
    return unlock(s);
}

static void drop(memory_storage *s, blob *b) {
    free(b->job);
    free(b->name);
    weir_buffer_free(&b->data);
    *b = s->blobs[--s->count];
}

static weir_status remove_blob(storage *base, const char *job, const char *name, weir_error *err) {
    (void)err;
    blob *b = lock_and_find((memory_storage *)base, job, name);
    if (b) drop((memory_storage *)base, b);
    return unlock((memory_storage *)base);
}

static void close_storage(storage *base) {
    memory_storage *s = (memory_storage *)base;
    while (s->count) drop(s, &s->blobs[s->count - 1]);
    free(s->blobs);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

storage *memory_storage_new(void) {
    static const storage_calls calls = {
        .read = read_blob, .write = write_blob, .list = list, .remove = remove_blob, .close = close_storage};
    memory_storage *s = weir_alloc(1, sizeof *s);
    s->base = (storage){.calls = &calls, .place = weir_strdup("memory"), .epoch = 1};
    pthread_mutex_init(&s->lock, NULL);
    return &s->base;
}
