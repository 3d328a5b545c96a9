/* LIMIT: passes on the first rows. How many have passed is stored under the first key group. */
#include "taskmanager/task.h"

#define STATE_FORMAT 1

typedef struct {
    task_operator op;
    uint64_t limit, passed;
    weir_batch last;
} limiter;

static weir_status limiter_open(task_operator *op, weir_bytes restored, weir_error *err) {
    limiter *l = (limiter *)op;
    weir_batch_init(&l->last, op->node->schema);
    l->limit = unpack_uint(&(unpacker){.input = op->node->program});
    state_handle handle;
    if (!state_next_of(&(unpacker){.input = restored}, op->node->id, STATE_KEY_GROUP, &handle)) return WEIR_OK;
    unpacker in = {.input = handle.data};
    in.failed |= unpack_uint(&in) != STATE_FORMAT;
    l->passed = unpack_uint(&in);
    return unpack_done(&in) ? WEIR_OK : weir_fail(err, WEIR_INVALID, "cannot read the stored state of a LIMIT");
}

static weir_status limiter_process(task_operator *op, const weir_batch *rows, weir_error *err) {
    limiter *l = (limiter *)op;
    if (l->passed >= l->limit) return WEIR_OK;
    if (weir_batch_rows(rows) > l->limit - l->passed) {
        weir_batch_gather(&l->last, rows, NULL, (uint32_t)(l->limit - l->passed));
        rows = &l->last;
    }
    l->passed += weir_batch_rows(rows);
    return operator_emit(op, rows, err);
}

static weir_status limiter_barrier(task_operator *op, uint64_t checkpoint, weir_buffer *snapshot, weir_error *err) {
    (void)err;
    weir_buffer state = {0};
    pack_uint(&state, STATE_FORMAT);
    pack_uint(&state, ((limiter *)op)->passed);
    operator_save(op, snapshot, STATE_KEY_GROUP, 0, checkpoint, weir_buffer_view(&state));
    weir_buffer_free(&state);
    return WEIR_OK;
}

static void limiter_close(task_operator *op) {
    weir_batch_free(&((limiter *)op)->last);
}

const operator_class limit_operator = {
    .size_bytes = sizeof(limiter),
    .open = limiter_open,
    .process = limiter_process,
    .barrier = limiter_barrier,
    .close = limiter_close,
};
