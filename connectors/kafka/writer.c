/* A sink's subtask. It sends each message at once or, for exactly-once, keeps it for the next checkpoint. */
#include "connectors/kafka/encoder.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/transactions.h"
#include "connectors/shared/fold.h"

#define HELD_BYTES ((size_t)32 << 20)
#define FOLD_BYTES ((size_t)32 << 20)

enum { CHECK_AGAIN_MS = 200 };

typedef struct {
    weir_writer_host *host;
    kafka_encoder encoder;
    bool is_exactly_once;
    kafka_producer producer;     /* at-least-once */
    kafka_transactor transactor; /* exactly-once */
    weir_buffer held;
    bool has_demanded;
    bool is_unsettled; /* the brokers may still be completing its last transaction */

    /* These are for upsert-kafka. */
    weir_key identity; /* the primary key, and the topic if a column gives it */
    bool folds;
    fold_buffer buffer;
    fold_changes changes;
    int64_t interval_ms, due_ms;
} writer;

static void close_writer(void *state) {
    writer *w = state;
    kafka_producer_close(&w->producer);
    kafka_transactor_close(&w->transactor);
    if (w->folds) fold_free(&w->buffer);
    fold_changes_free(&w->changes);
    kafka_encoder_close(&w->encoder);
    weir_buffer_free(&w->held);
    free(w);
}

static void prepare_upserts(writer *w, const weir_table *table) {
    weir_key key = table->rows_key;
    uint32_t *columns = arena_alloc(&w->encoder.layout.memory, key.count + 1, sizeof *columns);
    memcpy(columns, key.columns, key.count * sizeof *columns);
    columns[key.count] = w->encoder.topic_column;
    w->identity =
        (weir_key){columns, key.count + (w->encoder.topic_column != FORMAT_UNWANTED && w->encoder.topics.count != 1)};
    uint32_t max_rows = (uint32_t)weir_option_int(&table->options, "sink.buffer-flush.max-rows");
    w->interval_ms = weir_option_int(&table->options, "sink.buffer-flush.interval");
    w->folds = max_rows != 0;
    if (w->folds) fold_init(&w->buffer, table->rows, w->identity, max_rows, FOLD_BYTES);
}

static bool has_slots(const writer *w) {
    return w->encoder.placing != KAFKA_BY_KEY;
}

static weir_status open_transactor(writer *w, weir_error *err) {
    return kafka_transactor_open(&w->transactor, w->encoder.context, w->encoder.context->subtask, has_slots(w), err);
}

static weir_status open_writer(const weir_context *context, weir_writer_host *host, void **state, weir_error *err) {
    writer *w = *state = weir_alloc(1, sizeof *w);
    w->host = host;
    w->is_exactly_once = kafka_is_exactly_once(context->table);
    weir_status status = kafka_encoder_open(&w->encoder, context, err);
    if (status == WEIR_OK && w->encoder.upserts) prepare_upserts(w, context->table);
    if (status == WEIR_OK)
        status = w->is_exactly_once ? open_transactor(w, err)
                                    : kafka_producer_open(&w->producer, context, has_slots(w), NULL, err);
    if (status != WEIR_OK) close_writer(w);
    return status;
}

static weir_status put(writer *w, const weir_batch *rows, uint32_t row, weir_error *err) {
    kafka_message message;
    WEIR_TRY(kafka_encode(&w->encoder, rows, row, &message, err));
    if (!message.topic.size) return WEIR_OK;
    if (!w->is_exactly_once) return kafka_producer_send(&w->producer, &message, err);
    kafka_committable_add(&w->held, &message);
    return WEIR_OK;
}

static weir_status put_all(writer *w, fold_rows rows, weir_error *err) {
    for (uint32_t i = 0; i < rows.count; i++) WEIR_TRY(put(w, rows.batch, rows.rows[i], err));
    return WEIR_OK;
}

static weir_status empty_buffer(writer *w, weir_error *err) {
    if (!w->folds || !fold_count(&w->buffer)) return WEIR_OK;
    fold_range(&w->buffer, 0, fold_count(&w->buffer), &w->changes);
    WEIR_TRY(put_all(w, w->changes.removed, err));
    WEIR_TRY(put_all(w, w->changes.written, err));
    fold_clear(&w->buffer);
    return WEIR_OK;
}

/* Its tombstone would tell readers for a moment that the key is gone. */
static bool is_replaced_at_once(const writer *w, const weir_batch *rows, uint32_t row) {
    return w->encoder.upserts && !weir_row_kind_adds(weir_batch_kind(rows, row)) && row + 1 < weir_batch_rows(rows) &&
           weir_batch_kind(rows, row + 1) == WEIR_UPDATE_AFTER &&
           weir_batch_keys_equal(rows, row, rows, row + 1, w->identity);
}

static weir_status write_rows(void *state, const weir_batch *rows, weir_error *err) {
    writer *w = state;
    for (uint32_t row = 0; !w->folds && row < weir_batch_rows(rows); row++)
        if (!is_replaced_at_once(w, rows, row)) WEIR_TRY(put(w, rows, row, err));
    for (uint32_t row = 0; w->folds && row < weir_batch_rows(rows);) {
        if (!fold_count(&w->buffer)) w->due_ms = weir_clock_ms() + w->interval_ms;
        row = fold_add(&w->buffer, rows, row);
        if (fold_is_full(&w->buffer)) WEIR_TRY(empty_buffer(w, err));
    }
    if (!w->is_exactly_once) return kafka_producer_check(&w->producer, err);
    if (w->held.size >= HELD_BYTES && !w->has_demanded) {
        w->has_demanded = true;
        w->host->demand_checkpoint(w->host);
    }
    return WEIR_OK;
}

static weir_status idle(void *state, int *again_in_ms, weir_error *err) {
    writer *w = state;
    if (w->folds && weir_clock_ms() >= w->due_ms) WEIR_TRY(empty_buffer(w, err));
    kafka_producer *producer = w->is_exactly_once ? &w->transactor.producer : &w->producer;
    WEIR_TRY(kafka_producer_check(producer, err));
    if (rd_kafka_outq_len(producer->client.handle)) *again_in_ms = CHECK_AGAIN_MS;
    if (w->folds && fold_count(&w->buffer))
        *again_in_ms = (int)WEIR_MIN(WEIR_MAX(w->due_ms - weir_clock_ms(), 0), CHECK_AGAIN_MS);
    return WEIR_OK;
}

/* A commit returns before readers see its rows, and a new producer starts only once they do. Without this, the next
 * statement of a script could miss them. */
static weir_status settle_at_end(writer *w, weir_error *err) {
    if (!w->is_unsettled || w->host->input_state(w->host) != WEIR_INPUT_ENDED) return WEIR_OK;
    w->is_unsettled = false;
    kafka_transactor_close(&w->transactor);
    return open_transactor(w, err);
}

static weir_status prepare_commit(void *state, uint64_t checkpoint, weir_buffer *committable, weir_error *err) {
    (void)checkpoint;
    writer *w = state;
    WEIR_TRY(empty_buffer(w, err));
    if (!w->is_exactly_once) return kafka_producer_flush(&w->producer, err);
    weir_buffer_append(committable, w->held.data, w->held.size);
    weir_buffer_free(&w->held);
    w->has_demanded = false;
    return committable->size ? WEIR_OK : settle_at_end(w, err);
}

static weir_status commit(void *state, const weir_committable *committables, uint32_t count, weir_error *err) {
    writer *w = state;
    for (uint32_t i = 0; i < count; i++) WEIR_TRY(kafka_transactor_commit(&w->transactor, &committables[i], err));
    w->is_unsettled = true;
    return settle_at_end(w, err);
}

const weir_writer kafka_writer = {.open = open_writer,
                                  .write = write_rows,
                                  .idle = idle,
                                  .prepare_commit = prepare_commit,
                                  .commit = commit,
                                  .close = close_writer};
