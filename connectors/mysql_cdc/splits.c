#include "connectors/mysql_cdc/splits.h"

/* These splits borrow from the state, all but their own lists. */
static void finish(weir_buffer *out, cdc_work *split) {
    cdc_work_pack(out, split);
    arena_release(&split->memory);
}

void cdc_split_of_chunks(weir_buffer *out, const cdc_work *state, cdc_work_kind kind, const uint32_t *indexes,
                         uint32_t count) {
    cdc_work split = {.kind = kind, .selection = "", .mark = binlog_mark_at(&state->mark, state->mark.restart)};
    split.roster.folds_case = state->roster.folds_case;
    /* Repairs are read from the job's first position, since only there are the definitions known. */
    if (kind == CDC_SPLIT_REPAIR) {
        split.mark = state->mark;
        split.roster = state->roster;
    }
    for (uint32_t i = 0; i < count; i++) {
        cdc_chunk chunk = state->chunks[indexes[i]];
        bool is_first = !i || state->chunks[indexes[i - 1]].table != chunk.table;
        if (is_first) *ARENA_PUSH(&split.memory, split.tables, split.table_count) = state->tables[chunk.table];
        chunk.table = split.table_count - 1;
        /* The keys that are not the split's are listed as one chunk that has been read. */
        const mysql_value *start = cdc_work_range(state, indexes[i]).start;
        if (start && (is_first || indexes[i - 1] + 1 != indexes[i]))
            *ARENA_PUSH(&split.memory, split.chunks, split.chunk_count) =
                (cdc_chunk){.end = start, .table = chunk.table};
        *ARENA_PUSH(&split.memory, split.chunks, split.chunk_count) = chunk;
    }
    finish(out, &split);
}

void cdc_split_of_log(weir_buffer *out, const cdc_work *state) {
    cdc_work split = *state;
    split.kind = CDC_SPLIT_LOG;
    split.memory = (arena){0};
    split.chunks = NULL;
    split.chunk_count = 0;
    for (uint32_t i = 0; i < state->chunk_count; i++) {
        const cdc_chunk *chunk = &state->chunks[i];
        /* Neighbours at one position are as good as one chunk, so a table that nobody wrote to needs no lookups. */
        bool same_as_next = chunk->end && !binlog_is_before(chunk->position, chunk[1].position) &&
                            !binlog_is_before(chunk[1].position, chunk->position);
        if (!same_as_next) *ARENA_PUSH(&split.memory, split.chunks, split.chunk_count) = *chunk;
    }
    finish(out, &split);
}
