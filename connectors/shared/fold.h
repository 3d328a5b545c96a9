/* What a keyed sink holds between flushes, and the net effect of it: one change for each key.
 *
 * The buffer keeps changes in the order in which they came, so a sink whose target refuses the net effect can still
 * take them a part at a time. */
#ifndef CONNECTORS_SHARED_FOLD_H
#define CONNECTORS_SHARED_FOLD_H

#include "weir/batch.h"

typedef struct {
    weir_batch rows;
    weir_key key; /* borrowed. With no columns, every row is a key of its own. */
    uint32_t max_rows;
    size_t max_bytes;
} fold_buffer;

void fold_init(fold_buffer *buffer, weir_schema schema, weir_key key, uint32_t max_rows, size_t max_bytes);
void fold_free(fold_buffer *buffer);
void fold_clear(fold_buffer *buffer);
/* Copies rows from index `first` on until the buffer is full, and returns the index at which to go on after a flush.
 * It never stops between the two rows of an update, and so may pass a limit by one row. */
uint32_t fold_add(fold_buffer *buffer, const weir_batch *rows, uint32_t first);
bool fold_is_full(const fold_buffer *buffer);
/* Whether the buffer holds a later change to this row's key. */
bool fold_is_superseded(const fold_buffer *buffer, uint32_t row);

/* Takes out of earlier the rows to whose keys the buffer holds a change. */
void fold_drop_superseded(weir_batch *earlier, const fold_buffer *buffer);

static inline uint32_t fold_count(const fold_buffer *buffer) {
    return weir_batch_rows(&buffer->rows);
}

/* A view of some rows of a batch. */
typedef struct {
    const weir_batch *batch;
    const uint32_t *rows;
    uint32_t count;
} fold_rows;

/* Each key's last change. {0} is valid, and one value serves many calls. The views last until the next call, or until
 * the buffer changes. */
typedef struct {
    fold_rows removed; /* keys to delete. One that was inserted too is among them: a replay may have written it. */
    fold_rows changed; /* rows whose keys the target probably has */
    fold_rows added;   /* rows whose only change was an INSERT, so the target probably lacks them */
    fold_rows written; /* changed and then added. The other three are each sorted by key. */
    struct fold_entry *entries;
    uint32_t *indexes, capacity;
} fold_changes;

/* Folds the buffer's rows from `first` to just before `end`. */
void fold_range(const fold_buffer *buffer, uint32_t first, uint32_t end, fold_changes *out);
void fold_changes_free(fold_changes *changes);

#endif
