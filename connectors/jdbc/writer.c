#include "connectors/jdbc/writer.h"

#include "connectors/jdbc/flush.h"

/* Larger flushes cost the server no less for each row. */
#define MAX_ROWS 16384
#define MAX_BYTES ((size_t)2 << 20)
#define MAX_WAIT_MS 1000

typedef struct {
    jdbc_flusher flusher;
    fold_buffer buffers[2], *filling; /* the other may be with the server */
    int64_t max_wait_ms, due_ms;
} jdbc_writer;

/* What a user sets can only lower a limit. In Flink 0 turns one off, which here leaves Weir's own. */
static int64_t limit(const weir_table *table, const char *key, int64_t own) {
    int64_t given = weir_option_int(&table->options, key);
    return given > 0 ? WEIR_MIN(given, own) : own;
}

void *jdbc_writer_new(jdbc_session *session) {
    const weir_table *table = session->context->table;
    jdbc_writer *w = weir_alloc(1, sizeof *w);
    w->flusher.session = session;
    w->max_wait_ms = limit(table, "sink.buffer-flush.interval", MAX_WAIT_MS);
    uint32_t max_rows = (uint32_t)limit(table, "sink.buffer-flush.max-rows", MAX_ROWS);
    for (size_t i = 0; i < WEIR_COUNT(w->buffers); i++)
        fold_init(&w->buffers[i], table->rows, table->rows_key, max_rows, MAX_BYTES);
    w->filling = &w->buffers[0];
    return w;
}

static weir_status start_flush(jdbc_writer *w, weir_error *err) {
    if (fold_count(w->filling) == 0) return WEIR_OK;
    WEIR_TRY(jdbc_flush_finish(&w->flusher, err));
    const fold_buffer *full = w->filling;
    w->filling = &w->buffers[full == &w->buffers[0]];
    fold_clear(w->filling);
    return jdbc_flush_start(&w->flusher, full, err);
}

static weir_status flush(jdbc_writer *w, weir_error *err) {
    WEIR_TRY(start_flush(w, err));
    return jdbc_flush_finish(&w->flusher, err);
}

weir_status jdbc_writer_write(void *writer, const weir_batch *rows, weir_error *err) {
    jdbc_writer *w = writer;
    for (uint32_t row = 0; row < weir_batch_rows(rows);) {
        if (fold_count(w->filling) == 0) w->due_ms = weir_clock_ms() + w->max_wait_ms;
        row = fold_add(w->filling, rows, row);
        if (fold_is_full(w->filling)) WEIR_TRY(start_flush(w, err));
    }
    return weir_clock_ms() >= w->due_ms ? start_flush(w, err) : WEIR_OK;
}

weir_status jdbc_writer_idle(void *writer, int *again_in_ms, weir_error *err) {
    (void)again_in_ms;
    return flush(writer, err);
}

weir_status jdbc_writer_prepare_commit(void *writer, uint64_t checkpoint, weir_buffer *committable, weir_error *err) {
    (void)checkpoint;
    (void)committable;
    return flush(writer, err);
}

void jdbc_writer_close(void *writer) {
    jdbc_writer *w = writer;
    jdbc_disconnect(w->flusher.session);
    jdbc_flusher_free(&w->flusher);
    for (size_t i = 0; i < WEIR_COUNT(w->buffers); i++) fold_free(&w->buffers[i]);
    free(w);
}
