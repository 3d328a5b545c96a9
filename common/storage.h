/* Where a JobManager keeps its jobs: for each job, some named blobs. Calls block. Those for different jobs may come
 * from different threads. */
#ifndef COMMON_STORAGE_H
#define COMMON_STORAGE_H

#include "weir/memory.h"

typedef struct storage storage;

/* Once a newer epoch has begun, write, remove and confirm fail. */
typedef struct {
    /* Appends the blob, if there is one. */
    weir_status (*read)(storage *s, const char *job, const char *name, weir_buffer *out, bool *found, weir_error *err);
    /* Replaces the blob by head and body, atomically and durably. */
    weir_status (*write)(storage *s, const char *job, const char *name, weir_bytes head, weir_bytes body,
                         weir_error *err);
    /* Appends the names of a job's blobs or, if job is NULL, those of the jobs. A NUL follows each. */
    weir_status (*list)(storage *s, const char *job, weir_buffer *out, weir_error *err);
    weir_status (*remove)(storage *s, const char *job, const char *name, weir_error *err);
    void (*close)(storage *s);

    /* The rest is for a storage that several JobManagers share, and NULL in others. */
    weir_status (*confirm)(storage *s, weir_error *err);
    /* Makes the lease of `epoch` last duration_ms from now or, if epoch is 0 and the last lease has run out, begins the
     * next epoch. *granted is the epoch, or 0 if the lease is another's. It gives up within seconds, and may run beside
     * the other calls. */
    weir_status (*claim)(storage *s, uint64_t epoch, int64_t duration_ms, uint64_t *granted, weir_error *err);
} storage_calls;

/* Each kind of storage begins with one of these. */
struct storage {
    const storage_calls *calls;
    char *place;    /* for messages: a blob is place/job/name */
    uint64_t epoch; /* higher than that of every JobManager that had it before */
    bool lasting;   /* it outlives the process */
};

/* NULL is allowed. */
static inline void storage_close(storage *s) {
    if (!s) return;
    free(s->place);
    s->calls->close(s);
}

#endif
