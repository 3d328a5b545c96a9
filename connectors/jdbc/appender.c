#include "connectors/jdbc/appender.h"

#include "common/batch_codec.h"
#include "connectors/jdbc/flush.h"
#include "connectors/jdbc/nul.h"
#include "connectors/jdbc/session.h"

/* A committable is this number, and then pack_typed_batch()es to its end. */
#define COMMITTABLE_FORMAT 1
/* At the first size a checkpoint is demanded. The second is reached only if none comes. */
#define DUE_BYTES ((size_t)4 << 20)
#define MAX_BYTES ((size_t)512 << 20)

typedef struct {
    jdbc_flusher flusher;
    weir_writer_host *host;
    fold_buffer buffer;
    weir_batch unpacked, scratch;
    uint32_t subtask;
    jdbc_mark mark, next_mark; /* before and after the buffer's flush */

    weir_batch gathered; /* small batches, until they make one worth its header */
    weir_buffer packed;
    int64_t due_ms;
    bool demanded;
} appender;

static weir_status move_mark(void *owner, weir_error *err) {
    appender *a = owner;
    return jdbc_mark_move(a->flusher.session, a->subtask, a->mark, a->next_mark, err);
}

void *jdbc_appender_new(jdbc_session *session, weir_writer_host *host, jdbc_mark mark) {
    appender *a = weir_alloc(1, sizeof *a);
    a->flusher = (jdbc_flusher){
        .session = session,
        .begun = move_mark,
        .owner = a,
        .remedy = "The row is in the job's checkpoint: change the table so that it takes the row, and resume."};
    a->host = host;
    a->subtask = session->shared.context->subtask;
    a->mark = mark;
    jdbc_buffer_init(&a->buffer, session);
    weir_batch_init(&a->unpacked, session->schema);
    weir_batch_init(&a->scratch, session->schema);
    weir_batch_init(&a->gathered, session->schema);
    return a;
}

static void free_appender(appender *a) {
    fold_free(&a->buffer);
    weir_batch_free(&a->unpacked);
    weir_batch_free(&a->scratch);
    weir_batch_free(&a->gathered);
    weir_buffer_free(&a->packed);
    jdbc_flusher_free(&a->flusher);
    free(a);
}

static bool is_empty(const appender *a) {
    return a->packed.size == 0 && weir_batch_rows(&a->gathered) == 0;
}

static void pack_gathered(appender *a) {
    if (weir_batch_rows(&a->gathered)) pack_typed_batch(&a->packed, &a->gathered);
    weir_batch_truncate(&a->gathered, 0);
}

static weir_status idle(void *writer, int *again_in_ms, weir_error *err) {
    (void)err;
    appender *a = writer;
    if (is_empty(a) || a->demanded) return WEIR_OK;
    int64_t left_ms = a->due_ms - weir_clock_ms();
    a->demanded = left_ms <= 0 || a->packed.size >= DUE_BYTES;
    if (a->demanded)
        a->host->demand_checkpoint(a->host);
    else
        *again_in_ms = (int)left_ms;
    return WEIR_OK;
}

static weir_status write_rows(void *writer, const weir_batch *rows, weir_error *err) {
    appender *a = writer;
    if (a->packed.size > MAX_BYTES) {
        weir_error_set(err, (weir_sql_pos){0},
                       "could not hold more than %zu MB of rows for table %s until a checkpoint", MAX_BYTES >> 20,
                       a->flusher.session->shown);
        weir_hint(err, "Find what holds checkpoints up, or set 'sink.delivery-guarantee' to 'at-least-once'.");
        return WEIR_UNAVAILABLE;
    }
    if (is_empty(a)) a->due_ms = weir_clock_ms() + jdbc_max_wait_ms(a->flusher.session);
    weir_batch_gather(&a->gathered, rows, NULL, weir_batch_rows(rows));
    if (weir_batch_is_full(&a->gathered)) pack_gathered(a);
    return idle(a, &(int){0}, err);
}

static weir_status prepare_commit(void *writer, uint64_t checkpoint, weir_buffer *committable, weir_error *err) {
    (void)checkpoint;
    (void)err;
    appender *a = writer;
    pack_gathered(a);
    if (a->packed.size) pack_uint(committable, COMMITTABLE_FORMAT);
    weir_buffer_append(committable, a->packed.data, a->packed.size);
    a->packed.size = 0;
    a->demanded = false;
    return WEIR_OK;
}

static weir_status flush(appender *a, weir_error *err) {
    if (fold_count(&a->buffer) == 0) return WEIR_OK;
    a->next_mark.rows += fold_count(&a->buffer);
    WEIR_TRY(jdbc_flush(&a->flusher, &a->buffer, err));
    fold_clear(&a->buffer);
    a->mark = a->next_mark;
    return WEIR_OK;
}

static weir_status commit_one(appender *a, const weir_committable *committable, weir_error *err) {
    if (committable->checkpoint < a->mark.checkpoint) return WEIR_OK;
    uint64_t to_skip = committable->checkpoint == a->mark.checkpoint ? a->mark.rows : 0;
    a->next_mark = (jdbc_mark){committable->checkpoint, to_skip};
    unpacker in = {.input = committable->data};
    in.failed |= unpack_uint(&in) != COMMITTABLE_FORMAT;
    while (!unpack_done(&in)) {
        weir_batch_truncate(&a->unpacked, 0);
        unpack_typed_batch(&in, &a->unpacked);
        if (in.failed) {
            weir_error_set(err, (weir_sql_pos){0}, "cannot resume: rows that wait for table %s have other columns",
                           a->flusher.session->shown);
            weir_hint(err,
                      "Declare the table as it was until they are written, or start anew with another --state-dir.");
            return WEIR_INVALID;
        }
        const weir_batch *rows = jdbc_replace_nuls(a->flusher.session, &a->unpacked, &a->scratch);
        uint32_t row = (uint32_t)WEIR_MIN(to_skip, weir_batch_rows(rows));
        for (to_skip -= row; row < weir_batch_rows(rows);) {
            row = fold_add(&a->buffer, rows, row);
            if (fold_is_full(&a->buffer)) WEIR_TRY(flush(a, err));
        }
    }
    return flush(a, err);
}

static weir_status commit(void *writer, const weir_committable *committables, uint32_t count, weir_error *err) {
    for (uint32_t i = 0; i < count; i++) WEIR_TRY(commit_one(writer, &committables[i], err));
    return WEIR_OK;
}

static weir_status commit_restored(appender *a, const weir_committable *committable, weir_error *err) {
    jdbc_session *session = a->flusher.session;
    bool found = false;
    a->subtask = committable->subtask;
    WEIR_TRY(jdbc_mark_read(session, a->subtask, &a->mark, &found, err));
    if (found) return commit_one(a, committable, err);
    weir_error_set(err, (weir_sql_pos){0},
                   "cannot tell which rows table %s already has: this job's row in %s.weir_commits is gone",
                   session->shown, session->table.schema);
    weir_hint(err, "Bring that row back, and the user's privileges on it, or start anew with another --state-dir.");
    return WEIR_INVALID;
}

weir_status jdbc_append_restored(jdbc_session *session, const weir_committable *committables, uint32_t count,
                                 weir_error *err) {
    appender *a = jdbc_appender_new(session, NULL, (jdbc_mark){0});
    weir_status status = WEIR_OK;
    for (uint32_t i = 0; i < count && status == WEIR_OK; i++) status = commit_restored(a, &committables[i], err);
    free_appender(a);
    return status;
}

static void close_appender(void *writer) {
    jdbc_session *session = ((appender *)writer)->flusher.session;
    free_appender(writer);
    jdbc_disconnect(session);
}

const weir_writer jdbc_appender_calls = {
    .write = write_rows,
    .idle = idle,
    .prepare_commit = prepare_commit,
    .commit = commit,
    .close = close_appender,
};
