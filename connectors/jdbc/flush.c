/* A flush tries up to three ways, each slower and surer than the one before:
 *
 *   1. the net changes, with the keys that are probably new loaded in bulk;
 *   2. the net changes, all as upserts;
 *   3. the changes in the order in which they came, halving each part that is refused.
 *
 * The third finds the row at fault in a large flush. It also gets through where only the net effect was at fault, as
 * when two rows swap unique values by way of a third value. */
#include "connectors/jdbc/flush.h"

#include "weir/text.h"

/* Below this, a load saves less than its extra round trip costs. */
#define MIN_LOAD_ROWS 128
#define MAX_LOAD_PAUSE 64

void jdbc_flusher_free(jdbc_flusher *f) {
    fold_changes_free(&f->changes);
}

static weir_status execute(const jdbc_flusher *f, const char *sql, weir_error *err) {
    return f->session->driver->query(f->session, sql, NULL, err);
}

/* Runs sql after a refusal, and keeps the refusal's message unless it fails itself. */
static weir_status undo(const jdbc_flusher *f, const char *sql, weir_error *err) {
    weir_error failure;
    if (execute(f, sql, &failure) == WEIR_OK) return WEIR_OK;
    *err = failure;
    return weir_cancelled(f->session->context) ? WEIR_CANCELLED : WEIR_UNAVAILABLE;
}

static bool rows_were_refused(const jdbc_flusher *f, weir_status status) {
    return status == WEIR_INVALID && f->session->refusal != JDBC_BAD_STATEMENT;
}

static bool should_load(jdbc_flusher *f) {
    if (!f->session->loads || f->changes.added.count < MIN_LOAD_ROWS) return false;
    if (f->load_pause_left == 0) return true;
    f->load_pause_left--;
    return false;
}

/* Loads keep failing while a job writes what the table already has, and each failure wastes a pass over the rows. */
static weir_status finish_load(jdbc_flusher *f, weir_status started, weir_error *err) {
    weir_status status = started == WEIR_OK ? f->session->driver->finish_load(f->session, err) : started;
    f->load_pause = status == WEIR_OK ? 0 : WEIR_MIN(2 * f->load_pause + 1, MAX_LOAD_PAUSE);
    f->load_pause_left = f->load_pause;
    return status;
}

/* Deletes and updates go first, because they free unique values that new rows may want. */
static weir_status send_changes(jdbc_flusher *f, bool load, weir_error *err) {
    jdbc_session *session = f->session;
    fold_rows upserts = load ? f->changes.changed : f->changes.written;
    if (f->changes.removed.count) WEIR_TRY(session->driver->remove(session, f->changes.removed, err));
    if (upserts.count) WEIR_TRY(session->driver->upsert(session, upserts, err));
    return load ? finish_load(f, session->driver->start_load(session, f->changes.added, err), err) : WEIR_OK;
}

static weir_status write_net_changes(jdbc_flusher *f, bool load, weir_error *err) {
    WEIR_TRY(execute(f, "BEGIN", err));
    weir_status status = send_changes(f, load, err);
    if (status == WEIR_OK) return execute(f, "COMMIT", err);
    if (status == WEIR_INVALID) WEIR_TRY(undo(f, "ROLLBACK", err));
    return status;
}

/* Leaves the transaction usable, and as it was, if the part is refused. */
static weir_status try_part(jdbc_flusher *f, uint32_t first, uint32_t end, weir_error *err) {
    fold_range(f->buffer, first, end, &f->changes);
    WEIR_TRY(execute(f, "SAVEPOINT part", err));
    weir_status status = send_changes(f, false, err);
    if (status == WEIR_INVALID) WEIR_TRY(undo(f, "ROLLBACK TO SAVEPOINT part", err));
    if (status == WEIR_OK || status == WEIR_INVALID) WEIR_TRY(undo(f, "RELEASE SAVEPOINT part", err));
    return status;
}

/* Changes that clashed with rows which the rest of the flush may move out of their way. */
typedef struct {
    uint32_t *rows, count;
} waiting_rows;

static weir_status write_part(jdbc_flusher *f, uint32_t first, uint32_t end, waiting_rows *waiting, weir_error *err) {
    weir_status status = try_part(f, first, end, err);
    if (!rows_were_refused(f, status)) return status;
    if (end - first > 1) {
        uint32_t middle = first + (end - first) / 2;
        WEIR_TRY(write_part(f, first, middle, waiting, err));
        return write_part(f, middle, end, waiting, err);
    }
    if (fold_is_superseded(f->buffer, first)) return WEIR_OK;
    if (f->session->refusal != JDBC_CONFLICT) return status;
    *WEIR_PUSH(waiting->rows, waiting->count) = first;
    return WEIR_OK;
}

/* Goes round while any gets through. Each round runs backwards through the last: a chain of rows that wait each for
 * the next then takes two rounds, not one for each row. */
static weir_status write_waiting(jdbc_flusher *f, waiting_rows *waiting, weir_error *err) {
    weir_status status = WEIR_OK;
    while (waiting->count && status == WEIR_OK) {
        waiting_rows round = *waiting;
        *waiting = (waiting_rows){0};
        for (uint32_t i = round.count; i-- > 0 && status == WEIR_OK;)
            status = write_part(f, round.rows[i], round.rows[i] + 1, waiting, err);
        if (status == WEIR_OK && waiting->count == round.count) status = WEIR_INVALID;
        free(round.rows);
    }
    return status;
}

/* The part that was tried last is the one row at fault. */
static void name_refused_row(const jdbc_flusher *f, weir_error *err) {
    jdbc_session *session = f->session;
    fold_rows row = f->changes.removed.count ? f->changes.removed : f->changes.written;
    weir_buffer text = {0}, columns = {0};
    weir_buffer_printf(&text, "table %s refuses %s with ", session->table,
                       f->changes.removed.count ? "to delete the row" : "the row");
    weir_format_key(&text, row.batch, row.rows[0], f->buffer->key, session->context->zone);
    session->driver->blame(session, row, &columns);
    if (columns.size) weir_buffer_printf(&text, ", in %s", weir_buffer_text(&columns));
    weir_error_prefix(err, "%s", weir_buffer_text(&text));
    if (!*err->hint) weir_hint(err, "Change the table so that it takes the row, or the query so that the row fits.");
    weir_buffer_free(&text);
    weir_buffer_free(&columns);
}

static weir_status name_table(const jdbc_flusher *f, weir_status status, weir_error *err) {
    if (status == WEIR_INVALID || status == WEIR_UNAVAILABLE)
        weir_error_prefix(err, "%s write to table %s", status == WEIR_INVALID ? "cannot" : "could not",
                          f->session->table);
    return status;
}

static weir_status write_in_order(jdbc_flusher *f, weir_error *err) {
    waiting_rows waiting = {0};
    weir_status status = execute(f, "BEGIN", err);
    if (status == WEIR_OK) status = write_part(f, 0, fold_count(f->buffer), &waiting, err);
    if (status == WEIR_OK) status = write_waiting(f, &waiting, err);
    free(waiting.rows);
    if (!rows_were_refused(f, status))
        return name_table(f, status == WEIR_OK ? execute(f, "COMMIT", err) : status, err);
    WEIR_TRY(name_table(f, undo(f, "ROLLBACK", err), err));
    name_refused_row(f, err);
    return status;
}

/* Goes on from how the first way ended. */
static weir_status fall_back(jdbc_flusher *f, weir_status status, bool loaded, weir_error *err) {
    if (status == WEIR_INVALID && loaded) status = write_net_changes(f, false, err);
    return rows_were_refused(f, status) ? write_in_order(f, err) : name_table(f, status, err);
}

weir_status jdbc_flush_start(jdbc_flusher *f, const fold_buffer *buffer, weir_error *err) {
    f->buffer = buffer;
    fold_range(buffer, 0, fold_count(buffer), &f->changes);
    bool load = should_load(f);
    if (!load || f->changes.removed.count || f->changes.changed.count)
        return fall_back(f, write_net_changes(f, load, err), load, err);
    /* A load alone is its own transaction, so it holds no lock for want of a COMMIT while the caller is elsewhere. */
    weir_status status = f->session->driver->start_load(f->session, f->changes.added, err);
    f->loading = status == WEIR_OK;
    return f->loading ? WEIR_OK : fall_back(f, finish_load(f, status, err), true, err);
}

weir_status jdbc_flush_finish(jdbc_flusher *f, weir_error *err) {
    if (!f->loading) return WEIR_OK;
    f->loading = false;
    return fall_back(f, finish_load(f, WEIR_OK, err), true, err);
}
