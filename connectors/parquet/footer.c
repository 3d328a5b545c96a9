/* The end of a file, which tells where all else is. Joining files needs no more than that. */
#include "connectors/parquet/layout.h"

#define TAIL_BYTES (sizeof(uint32_t) + PARQUET_MAGIC_BYTES)

weir_status parquet_read_footer(const parquet_input *input, weir_buffer *kept, thrift_value *out, uint64_t *start,
                                weir_error *err) {
    kept->size = 0;
    if (input->size >= PARQUET_MAGIC_BYTES + TAIL_BYTES)
        WEIR_TRY(input->read(input->owner, input->size - TAIL_BYTES, TAIL_BYTES, kept, err));
    uint32_t size;
    if (kept->size < TAIL_BYTES || memcmp(kept->data + sizeof size, PARQUET_MAGIC, PARQUET_MAGIC_BYTES) != 0) {
        bool is_encrypted =
            kept->size == TAIL_BYTES && memcmp(kept->data + sizeof size, "PARE", PARQUET_MAGIC_BYTES) == 0;
        weir_error_set(err, (weir_sql_pos){0},
                       is_encrypted ? "encrypted Parquet is not supported"
                                    : "it is no Parquet file, or only the start of one");
        weir_hint(err, "Move it away. A file that is still being written needs a name that starts with _ or a dot.");
        return WEIR_INVALID;
    }
    memcpy(&size, kept->data, sizeof size);
    if (size > input->size - PARQUET_MAGIC_BYTES - TAIL_BYTES || size > input->max_part_bytes || !size)
        return parquet_damaged(err, "its footer has an impossible size");
    kept->size = 0;
    *start = input->size - TAIL_BYTES - size;
    WEIR_TRY(input->read(input->owner, *start, size, kept, err));
    *out = thrift_take(&(thrift_input){.bytes = weir_buffer_value(kept), .compact = true}, THRIFT_STRUCT);
    return out->type ? WEIR_OK : parquet_damaged(err, "its footer cannot be read");
}

void parquet_put_groups(thrift_writer *w, const parquet_tally *tally) {
    thrift_put_number(w, FILE_ROWS, THRIFT_I64, (int64_t)tally->rows);
    thrift_begin_list(w, FILE_GROUPS, THRIFT_STRUCT, tally->group_count);
    weir_buffer_append(w->out, tally->groups.data, tally->groups.size);
}

void parquet_seal(weir_buffer *out, size_t start) {
    uint32_t size = (uint32_t)(out->size - start);
    weir_buffer_append(out, &size, sizeof size);
    weir_buffer_append_text(out, PARQUET_MAGIC);
}

static void move_chunk(thrift_writer *w, thrift_value chunk, int64_t distance) {
    thrift_begin_struct(w, 0);
    thrift_put_number(w, CHUNK_OFFSET, THRIFT_I64, 0);
    thrift_begin_struct(w, CHUNK_META);
    thrift_value field;
    for (thrift_walk walk = thrift_open(thrift_field(chunk, CHUNK_META)); thrift_next(&walk, &field);) {
        if (walk.id == META_DATA_OFFSET || walk.id == META_DICTIONARY_OFFSET) field.number += distance;
        thrift_put_value(w, walk.id, field);
    }
    thrift_end_struct(w);
    thrift_end_struct(w);
}

weir_status parquet_merge_file(parquet_merger *m, const parquet_input *input, uint64_t *start, uint64_t *end,
                               weir_error *err) {
    thrift_value footer, group, chunk, fields[GROUP_FIELDS];
    WEIR_TRY(parquet_read_footer(input, &m->footer, &footer, end, err));
    *start = m->tally.offset ? PARQUET_MAGIC_BYTES : 0;
    thrift_writer w = {.out = &m->tally.groups, .compact = true};
    for (thrift_walk groups = thrift_open(thrift_field(footer, FILE_GROUPS)); thrift_next(&groups, &group);) {
        thrift_fields(group, fields, GROUP_FIELDS);
        thrift_walk chunks = thrift_open(fields[GROUP_CHUNKS]);
        thrift_begin_struct(&w, 0);
        thrift_begin_list(&w, GROUP_CHUNKS, THRIFT_STRUCT, chunks.left);
        while (thrift_next(&chunks, &chunk)) move_chunk(&w, chunk, (int64_t)(m->tally.offset - *start));
        thrift_put_value(&w, GROUP_BYTES, fields[GROUP_BYTES]);
        thrift_put_value(&w, GROUP_ROWS, fields[GROUP_ROWS]);
        thrift_end_struct(&w);
        m->tally.rows += (uint64_t)fields[GROUP_ROWS].number;
        m->tally.group_count++;
    }
    m->tally.offset += *end - *start;
    return WEIR_OK;
}

void parquet_merge_end(parquet_merger *m, weir_buffer *out) {
    thrift_value field,
        footer = thrift_take(&(thrift_input){.bytes = weir_buffer_value(&m->footer), .compact = true}, THRIFT_STRUCT);
    size_t start = out->size;
    thrift_writer w = {.out = out, .compact = true};
    thrift_begin_struct(&w, 0);
    for (thrift_walk walk = thrift_open(footer); thrift_next(&walk, &field);)
        if (walk.id == FILE_GROUPS)
            parquet_put_groups(&w, &m->tally);
        else if (walk.id != FILE_ROWS)
            thrift_put_value(&w, walk.id, field);
    thrift_end_struct(&w);
    parquet_seal(out, start);
    weir_buffer_free(&m->footer);
    weir_buffer_free(&m->tally.groups);
}
