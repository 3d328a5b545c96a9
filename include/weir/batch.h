/* Rows travel in batches: columns of equal length, and a kind for each row. */
#ifndef WEIR_BATCH_H
#define WEIR_BATCH_H

#include "weir/column.h"

/* A batch is full at either size. These are goals, not limits: one long value or an update's second row may pass them.
 */
#define WEIR_BATCH_ROWS 4096
#define WEIR_BATCH_BYTES ((size_t)512 << 10)

/* An update's two rows are neighbours in one batch. A change of key is a DELETE and then an INSERT. */
typedef enum {
    WEIR_INSERT,
    WEIR_UPDATE_BEFORE,
    WEIR_UPDATE_AFTER,
    WEIR_DELETE,
    /* A row that an earlier attempt may have written and that the restored checkpoint does not know of. Stateless
     * operators pass it on, keyed sinks delete by it, and all else drops it. */
    WEIR_REPAIR,
} weir_row_kind;

typedef struct {
    weir_schema schema; /* borrowed */
    weir_column *columns;
    weir_buffer kinds; /* one weir_row_kind a byte; its size is the number of rows */
    uint32_t table;    /* which of a source's outputs the rows belong to; 0 for a source of one table */
    uint32_t schema_version;
} weir_batch;

void weir_batch_init(weir_batch *batch, weir_schema schema);
void weir_batch_free(weir_batch *batch);
/* Keeps the first rows of every column, so it also drops a row that is half appended. 0 empties the batch. */
void weir_batch_truncate(weir_batch *batch, uint32_t rows);
size_t weir_batch_size_bytes(const weir_batch *batch);
bool weir_batch_is_full(const weir_batch *batch);
/* Appends the listed rows of from, or its first count rows if rows is NULL. */
void weir_batch_gather(weir_batch *batch, const weir_batch *from, const uint32_t *rows, uint32_t count);

/* Some of a schema's columns, by index. */
typedef struct {
    const uint32_t *columns;
    uint32_t count;
} weir_key;

/* Writes one hash per row. Stored state is grouped by it, so it is the same in every release. */
void weir_batch_hash(const weir_batch *batch, weir_key key, uint64_t *hashes);
/* Byte for byte; NULL equals NULL. Both batches have one schema. */
bool weir_batch_keys_equal(const weir_batch *a, uint32_t a_row, const weir_batch *b, uint32_t b_row, weir_key key);
/* "+I", "-U", "+U", "-D" or "-R". */
const char *weir_row_kind_text(weir_row_kind kind);

static inline uint32_t weir_batch_rows(const weir_batch *batch) {
    return (uint32_t)batch->kinds.size;
}

static inline weir_row_kind weir_batch_kind(const weir_batch *batch, uint32_t row) {
    return (weir_row_kind)batch->kinds.data[row];
}

/* Completes a row, once a value has been appended to each column. */
static inline void weir_batch_end_row(weir_batch *batch, weir_row_kind kind) {
    weir_buffer_append_byte(&batch->kinds, (uint8_t)kind);
}

static inline bool weir_row_kind_adds(weir_row_kind kind) {
    return kind == WEIR_INSERT || kind == WEIR_UPDATE_AFTER;
}

#endif
