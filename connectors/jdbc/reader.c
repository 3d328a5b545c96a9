/* Streams one split at a time, and knows at each barrier how far it has got. */
#include <inttypes.h>

#include "connectors/jdbc/jdbc.h"
#include "connectors/jdbc/scan.h"

typedef struct {
    jdbc_scan scan;
    weir_reader_host *host;
    weir_batch rows;

    bool has_split, has_cursor;
    arena memory; /* of the split */
    jdbc_split split;
    weir_buffer after;
    uint64_t rows_seen,
        hash_sum; /* of the cursor. Without an order, it first passes the rows that the split has given. */
} reader;

static void close_reader(void *self) {
    reader *r = self;
    jdbc_disconnect(r->scan.session);
    weir_batch_free(&r->rows);
    arena_release(&r->memory);
    weir_buffer_free(&r->after);
    free(r);
}

static weir_status open_reader(const weir_context *context, weir_reader_host *host, void **out, weir_error *err) {
    reader *r = *out = weir_alloc(1, sizeof *r);
    r->host = host;
    weir_batch_init(&r->rows, context->table->rows);
    weir_status status = jdbc_scan_open(context, &r->scan, err);
    if (status == WEIR_OK)
        host->request_split(host);
    else
        close_reader(r);
    return status;
}

/* One at a time: a reader that asked ahead would take a second of a few large partitions from an idle one. */
static weir_status add_split(void *self, weir_bytes split, weir_error *err) {
    reader *r = self;
    WEIR_TRY(jdbc_split_unpack(split, &r->scan, &r->memory, &r->split, err));
    r->has_split = true;
    /* The server may give the rows in another order this time, and to write some twice does no harm. */
    if (r->scan.session->shared.context->table->repeatable) r->split.rows = r->split.hash_sum = 0;
    return WEIR_OK;
}

static weir_status open_cursor(reader *r, weir_error *err) {
    jdbc_session *session = r->scan.session;
    weir_buffer rest = {0};
    jdbc_write_where(&rest, (const char *[]){r->split.range, r->split.after, r->scan.filter}, 3);
    if (session->order) weir_buffer_append_text(&rest, session->order);
    if (r->scan.limit) weir_buffer_printf(&rest, " LIMIT %" PRIu64, r->scan.limit);
    weir_status status = session->driver->open_cursor(session, false, weir_buffer_text(&rest), err);
    weir_buffer_free(&rest);
    r->has_cursor = true;
    r->rows_seen = r->hash_sum = 0;
    return jdbc_scan_outcome(&r->scan, status, err);
}

static weir_status fail_changed(const reader *r, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0},
                   "cannot resume reading table %s: it has no key to go by, and its first %" PRIu64
                   " rows are no longer those that were read",
                   r->scan.session->shown, r->split.rows);
    weir_hint(
        err, "Undo what the job has written and start anew. To resume whatever happens, give the table a primary key.");
    return WEIR_INVALID;
}

static weir_status take_row(reader *r, weir_error *err) {
    jdbc_session *session = r->scan.session;
    if (!session->order) {
        r->hash_sum += session->row_hash;
        if (++r->rows_seen == r->split.rows && r->hash_sum != r->split.hash_sum) return fail_changed(r, err);
        if (r->rows_seen <= r->split.rows) return WEIR_OK;
        r->split.rows = r->rows_seen;
        r->split.hash_sum = r->hash_sum;
    }
    return session->driver->append_row(session, &r->rows, err);
}

static weir_status end_split(reader *r, weir_error *err) {
    if (r->rows_seen < r->split.rows) return fail_changed(r, err);
    r->has_split = r->has_cursor = false;
    arena_release(&r->memory);
    r->host->request_split(r->host);
    return WEIR_OK;
}

static weir_status read_rows(reader *r, weir_error *err) {
    jdbc_session *session = r->scan.session;
    bool found = true;
    for (uint32_t i = 0; i < WEIR_BATCH_ROWS && found; i++) {
        WEIR_TRY(jdbc_scan_outcome(&r->scan, session->driver->next_row(session, &found, err), err));
        if (found) WEIR_TRY(take_row(r, err));
        if (weir_batch_is_full(&r->rows)) break;
    }
    if (weir_batch_rows(&r->rows)) WEIR_TRY(r->host->emit(r->host, &r->rows, err));
    weir_batch_truncate(&r->rows, 0);
    if (!found) return end_split(r, err);
    if (!session->order) return WEIR_OK;
    r->after.size = 0;
    session->driver->write_position(session, true, &r->after);
    r->split.after = weir_buffer_text(&r->after);
    return WEIR_OK;
}

static weir_status poll_reader(void *self, bool no_more_splits, weir_poll *result, weir_error *err) {
    reader *r = self;
    result->state = r->has_split ? WEIR_POLL_MORE : no_more_splits ? WEIR_POLL_END : WEIR_POLL_IDLE;
    if (!r->has_split) return WEIR_OK;
    if (!r->has_cursor) WEIR_TRY(open_cursor(r, err));
    return read_rows(r, err);
}

static weir_status snapshot(void *self, uint64_t checkpoint, weir_error *err) {
    (void)checkpoint;
    (void)err;
    reader *r = self;
    if (!r->has_split) return WEIR_OK;
    weir_buffer packed = {0};
    jdbc_split_pack(&packed, &r->scan, &r->split);
    r->host->save_split(r->host, weir_buffer_view(&packed));
    weir_buffer_free(&packed);
    return WEIR_OK;
}

const weir_reader jdbc_reader = {
    .open = open_reader,
    .add_split = add_split,
    .poll = poll_reader,
    .snapshot = snapshot,
    .close = close_reader,
};
