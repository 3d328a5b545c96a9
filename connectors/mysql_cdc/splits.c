#include "connectors/mysql_cdc/splits.h"

static cdc_work empty_split(const cdc_work *state, cdc_work_kind kind) {
    return (cdc_work){.kind = kind, .table = state->table, .log_name = state->log_name, .mark = state->mark};
}

static void finish(weir_buffer *out, cdc_work *split) {
    cdc_work_pack(out, split);
    cdc_work_free(split);
}

void cdc_split_of_chunks(weir_buffer *out, const cdc_work *state, cdc_work_kind kind, const uint32_t *indexes,
                         uint32_t count) {
    cdc_work split = empty_split(state, kind);
    binlog_position floor = state->chunks[indexes[0]].position;
    for (uint32_t i = 0, next = 0; i < count; next = indexes[i++] + 1) {
        const cdc_chunk *chunk = &state->chunks[indexes[i]];
        /* The keys that are not the split's are listed as one chunk that has been read. */
        if (indexes[i] != next) ARENA_PUSH(&split.memory, split.chunks, split.chunk_count)->end = chunk[-1].end;
        *ARENA_PUSH(&split.memory, split.chunks, split.chunk_count) = *chunk;
        if (binlog_is_before(chunk->position, floor)) floor = chunk->position;
    }
    if (floor.offset <= UINT32_MAX) split.mark.restart = floor;
    if (split.mark.restart.file != state->mark.restart.file) split.mark.file_created = 0;
    split.mark.done = floor;
    finish(out, &split);
}

void cdc_split_of_log(weir_buffer *out, const cdc_work *state) {
    cdc_work split = empty_split(state, CDC_SPLIT_LOG);
    for (uint32_t i = 0; i < state->chunk_count; i++) {
        const cdc_chunk *chunk = &state->chunks[i];
        /* Neighbours at one position are as good as one chunk, so a table that nobody wrote to needs no lookups. */
        bool same_as_next = i + 1 < state->chunk_count && !binlog_is_before(chunk->position, chunk[1].position) &&
                            !binlog_is_before(chunk[1].position, chunk->position);
        if (!same_as_next) *ARENA_PUSH(&split.memory, split.chunks, split.chunk_count) = *chunk;
    }
    finish(out, &split);
}
