/* Hands out files in order. Its state is the splits that are left, one after another. */
#include "connectors/filesystem/filesystem.h"

#define SPLIT_FORMAT 1

void file_split_pack(weir_buffer *out, file_split split) {
    pack_uint(out, SPLIT_FORMAT);
    pack_text(out, split.path);
    pack_uint(out, split.offset);
    pack_uint(out, split.lines_before);
}

static weir_status fail_state(weir_error *err) {
    return weir_fail(err, WEIR_INVALID, "cannot read the stored state of a filesystem table");
}

weir_status file_split_unpack(weir_bytes bytes, arena *memory, file_split *out, weir_error *err) {
    unpacker in = {.input = bytes};
    in.failed |= unpack_uint(&in) != SPLIT_FORMAT;
    out->path = unpack_text(&in, memory);
    out->offset = unpack_uint(&in);
    out->lines_before = unpack_uint(&in);
    return unpack_done(&in) ? WEIR_OK : fail_state(err);
}

typedef struct {
    weir_enumerator_host *host;
    arena memory;
    weir_bytes *splits;
    uint32_t count, next;
} enumerator;

static void add_split(enumerator *e, weir_bytes split) {
    *ARENA_PUSH(&e->memory, e->splits, e->count) =
        (weir_bytes){arena_copy(&e->memory, split.data, split.size), split.size};
}

static weir_status restore(enumerator *e, const weir_restored_source *restored, weir_error *err) {
    for (uint32_t i = 0; i < restored->split_count; i++) add_split(e, restored->splits[i]);
    unpacker in = {.input = restored->state};
    in.failed |= unpack_uint(&in) != SPLIT_FORMAT;
    while (!in.failed && !unpack_done(&in)) add_split(e, unpack_bytes(&in));
    return in.failed ? fail_state(err) : WEIR_OK;
}

static weir_status start(enumerator *e, const weir_table *table, weir_error *err) {
    const char **paths;
    uint32_t count;
    WEIR_TRY(filesystem_list(table, &e->memory, &paths, &count, err));
    weir_buffer split = {0};
    for (uint32_t i = 0; i < count; i++, split.size = 0) {
        file_split_pack(&split, (file_split){.path = paths[i]});
        add_split(e, weir_buffer_view(&split));
    }
    weir_buffer_free(&split);
    return WEIR_OK;
}

static void close_enumerator(void *self) {
    arena_release(&((enumerator *)self)->memory);
    free(self);
}

static weir_status open_enumerator(const weir_context *context, weir_enumerator_host *host,
                                   const weir_restored_source *restored, void **out, weir_error *err) {
    enumerator *e = *out = weir_alloc(1, sizeof *e);
    e->host = host;
    weir_status status = restored ? restore(e, restored, err) : start(e, context->table, err);
    if (status != WEIR_OK) close_enumerator(e);
    return status;
}

static weir_status split_requested(void *self, uint32_t subtask, weir_error *err) {
    (void)err;
    enumerator *e = self;
    if (e->next < e->count)
        e->host->assign(e->host, subtask, e->splits[e->next++]);
    else
        e->host->no_more_splits(e->host, subtask);
    return WEIR_OK;
}

static weir_status snapshot(void *self, uint64_t checkpoint, weir_buffer *state, weir_error *err) {
    (void)checkpoint, (void)err;
    const enumerator *e = self;
    pack_uint(state, SPLIT_FORMAT);
    for (uint32_t i = e->next; i < e->count; i++) pack_bytes(state, e->splits[i]);
    return WEIR_OK;
}

const weir_enumerator filesystem_enumerator = {
    .open = open_enumerator, .split_requested = split_requested, .snapshot = snapshot, .close = close_enumerator};
