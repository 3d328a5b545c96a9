#include "taskmanager/source_operator.h"

#include <assert.h>

#include "sql/expr/calc.h"
#include "taskmanager/event_time.h"
#include "taskmanager/task.h"

typedef struct {
    task_operator op;
    weir_reader_host host;
    const weir_reader *calls; /* NULL unless the reader is open */
    void *reader;
    bool no_more_splits;
    weir_buffer *snapshot; /* during the reader's snapshot */
    uint64_t checkpoint;
    calc *watermark; /* NULL unless the sink needs it */
    weir_field mark;
    event_time time;
} source;

static source *source_of(weir_reader_host *host) {
    return (source *)((char *)host - offsetof(source, host));
}

static weir_status host_emit(weir_reader_host *host, const weir_batch *rows, weir_error *err) {
    source *s = source_of(host);
    task_operator *op = &s->op;
    /* A column that is out of step would move values into other rows. */
    for (uint32_t i = 0; i < rows->schema.count; i++) assert(rows->columns[i].length == weir_batch_rows(rows));
    op->task->rows_read += weir_batch_rows(rows);
    if (s->watermark && weir_batch_rows(rows)) {
        const weir_batch *marks;
        WEIR_TRY(calc_run(s->watermark, rows, &marks, err));
        event_time_advance(&s->time, marks->columns, weir_clock_ms());
    }
    return operator_emit(op, rows, err);
}

static void host_request_split(weir_reader_host *host) {
    task_report(source_of(host)->op.task, MESSAGE_SPLIT_REQUEST, 0, (weir_bytes){0});
}

static void host_split_finished(weir_reader_host *host, weir_bytes report) {
    task_report(source_of(host)->op.task, MESSAGE_SPLIT_FINISHED, 0, report);
}

static void host_save_split(weir_reader_host *host, weir_bytes split) {
    source *s = source_of(host);
    assert(s->snapshot);
    operator_save(&s->op, s->snapshot, STATE_SPLIT, s->op.context.subtask, s->checkpoint, split);
}

static void host_set_lag(weir_reader_host *host, int64_t lag_ms) {
    task *t = source_of(host)->op.task;
    t->lag_set_ms = weir_clock_ms();
    t->lag_ms = lag_ms;
}

static void host_set_lane(weir_reader_host *host, uint32_t lane, bool ended) {
    event_time_set_lane(&source_of(host)->time, lane, ended, weir_clock_ms());
}

static weir_status open_watermark(source *s, weir_error *err) {
    const graph_node *node = s->op.node;
    arena memory = {0};
    unpacker in = {.input = node->program};
    s->mark = (weir_field){.name = "watermark", .type = unpack_type(&in, &memory)};
    arena_release(&memory);
    if (in.failed || !weir_type_is_timestamp(s->mark.type))
        return weir_fail(err, WEIR_INVALID, "cannot read the watermark of \"%s\"", node->id);
    weir_bytes rest = {in.input.data + in.offset, in.input.size - in.offset};
    return calc_open(rest, node->schema, (weir_schema){&s->mark, 1}, s->op.context.zone, &s->watermark, err);
}

static weir_status source_open(task_operator *op, weir_bytes restored, weir_error *err) {
    (void)restored;
    source *s = (source *)op;
    const weir_reader *calls = graph_node_source(op->node)->reader;
    s->host = (weir_reader_host){host_emit,       host_request_split, host_split_finished,
                                 host_save_split, host_set_lag,       host_set_lane};
    if (op->node->program.size) WEIR_TRY(open_watermark(s, err));
    WEIR_TRY(calls->open(&op->context, &s->host, &s->reader, err));
    s->calls = calls;
    return WEIR_OK;
}

weir_status source_poll(task_operator *op, weir_poll *result, weir_error *err) {
    source *s = (source *)op;
    return s->calls->poll(s->reader, s->no_more_splits, result, err);
}

weir_status source_add_split(task_operator *op, weir_bytes split, weir_error *err) {
    source *s = (source *)op;
    return s->calls->add_split(s->reader, split, err);
}

void source_no_more_splits(task_operator *op) {
    ((source *)op)->no_more_splits = true;
}

/* A reader with rows to come is not idle, however long it has been held up. */
static weir_watermark watermark_of(const source *s) {
    const task *t = s->op.task;
    int64_t patience_ms = weir_option_int(s->op.context.settings, "table.exec.source.idle-timeout");
    if (!s->time.count) return (weir_watermark){INT64_MIN, t->caught_up};
    weir_watermark mark =
        event_time_watermark(&s->time, patience_ms && t->caught_up ? weir_clock_ms() - patience_ms : INT64_MIN);
    mark.idle |= t->input_ended;
    return mark;
}

static weir_status source_barrier(task_operator *op, uint64_t checkpoint, weir_buffer *snapshot, weir_error *err) {
    source *s = (source *)op;
    s->snapshot = snapshot;
    s->checkpoint = checkpoint;
    op->task->watermark = watermark_of(s);
    weir_status status = s->calls->snapshot(s->reader, checkpoint, err);
    s->snapshot = NULL;
    return status;
}

static weir_status source_checkpoint_complete(task_operator *op, uint64_t checkpoint, weir_error *err) {
    source *s = (source *)op;
    return s->calls->checkpoint_complete ? s->calls->checkpoint_complete(s->reader, checkpoint, err) : WEIR_OK;
}

static void source_close(task_operator *op) {
    source *s = (source *)op;
    if (s->calls) s->calls->close(s->reader);
    if (s->watermark) calc_close(s->watermark);
    free(s->time.lanes);
}

const operator_class source_operator = {
    .size_bytes = sizeof(source),
    .open = source_open,
    .barrier = source_barrier,
    .checkpoint_complete = source_checkpoint_complete,
    .close = source_close,
};
