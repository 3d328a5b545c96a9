#include "common/values_source.h"

#include "common/batch_codec.h"

/* The one split has no content, so the enumerator's state is whether it still has to hand it out. */
typedef struct {
    weir_enumerator_host *host;
    bool unassigned;
} enumerator;

typedef struct {
    const weir_table *table;
    weir_reader_host *host;
    bool has_split;
} reader;

static weir_status enumerator_open(const weir_context *context, weir_enumerator_host *host,
                                   const weir_restored_source *restored, void **out, weir_error *err) {
    (void)context;
    unpacker in = {.input = restored ? restored->state : (weir_bytes){0}};
    bool unassigned = !restored || unpack_bool(&in) || restored->split_count > 0;
    if (in.failed) return weir_fail(err, WEIR_INVALID, "cannot read the stored state of a VALUES list");
    enumerator *e = *out = weir_alloc(1, sizeof *e);
    *e = (enumerator){host, unassigned};
    return WEIR_OK;
}

static weir_status enumerator_split_requested(void *self, uint32_t subtask, weir_error *err) {
    (void)err;
    enumerator *e = self;
    if (e->unassigned) e->host->assign(e->host, subtask, (weir_bytes){0});
    e->unassigned = false;
    e->host->no_more_splits(e->host, subtask);
    return WEIR_OK;
}

static weir_status enumerator_snapshot(void *self, uint64_t checkpoint, weir_buffer *state, weir_error *err) {
    (void)checkpoint, (void)err;
    pack_uint(state, ((enumerator *)self)->unassigned);
    return WEIR_OK;
}

static weir_status reader_open(const weir_context *context, weir_reader_host *host, void **out, weir_error *err) {
    (void)err;
    reader *r = *out = weir_alloc(1, sizeof *r);
    *r = (reader){.table = context->table, .host = host};
    host->request_split(host);
    return WEIR_OK;
}

static weir_status reader_add_split(void *self, weir_bytes split, weir_error *err) {
    (void)split, (void)err;
    ((reader *)self)->has_split = true;
    return WEIR_OK;
}

static weir_status emit_all(reader *r, weir_error *err) {
    unpacker in = {.input = r->table->plan};
    weir_batch batch;
    weir_batch_init(&batch, r->table->rows);
    weir_status status = WEIR_OK;
    for (uint32_t count = unpack_count(&in); count > 0 && status == WEIR_OK && !in.failed; count--) {
        weir_batch_truncate(&batch, 0);
        unpack_batch(&in, &batch);
        status = r->host->emit(r->host, &batch, err);
    }
    weir_batch_free(&batch);
    return in.failed ? weir_fail(err, WEIR_INVALID, "cannot read the rows of a VALUES list") : status;
}

static weir_status reader_poll(void *self, bool no_more_splits, weir_poll *result, weir_error *err) {
    reader *r = self;
    if (r->has_split) WEIR_TRY(emit_all(r, err));
    r->has_split = false;
    result->state = no_more_splits ? WEIR_POLL_END : WEIR_POLL_IDLE;
    return WEIR_OK;
}

static weir_status reader_snapshot(void *self, uint64_t checkpoint, weir_error *err) {
    (void)checkpoint, (void)err;
    reader *r = self;
    if (r->has_split) r->host->save_split(r->host, (weir_bytes){0});
    return WEIR_OK;
}

const weir_source values_source = {
    .enumerator = &(const weir_enumerator){.open = enumerator_open,
                                           .split_requested = enumerator_split_requested,
                                           .snapshot = enumerator_snapshot,
                                           .close = free},
    .reader = &(const weir_reader){.open = reader_open,
                                   .add_split = reader_add_split,
                                   .poll = reader_poll,
                                   .snapshot = reader_snapshot,
                                   .close = free},
};
