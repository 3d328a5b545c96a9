#include "common/filter_codec.h"

static bool has_parts(weir_filter_kind kind) {
    return kind == WEIR_FILTER_AND || kind == WEIR_FILTER_OR;
}

static void pack_node(weir_buffer *out, const weir_filter *filter) {
    pack_uint(out, filter->kind);
    pack_uint(out, filter->column);
    pack_uint(out, filter->count);
    for (uint32_t i = 0; i < filter->count; i++) {
        if (has_parts(filter->kind))
            pack_node(out, filter->parts[i]);
        else
            pack_bytes(out, filter->values[i]);
    }
}

void pack_filter(weir_buffer *out, const weir_filter *filter) {
    pack_uint(out, filter != NULL);
    if (filter) pack_node(out, filter);
}

static const weir_filter *unpack_node(unpacker *in, arena *memory, uint32_t column_count, uint32_t depth) {
    weir_filter *filter = arena_alloc(memory, 1, sizeof *filter);
    filter->kind = unpack_below(in, WEIR_FILTER_KINDS);
    filter->column = unpack_below(in, column_count);
    uint32_t count = unpack_count(in);
    in->failed |= depth > FILTER_MAX_DEPTH;
    in->failed |= (count == 0) != (filter->kind == WEIR_FILTER_IS_NULL || filter->kind == WEIR_FILTER_IS_NOT_NULL);
    const weir_filter **parts = NULL;
    weir_bytes *values = NULL;
    while (filter->count < count && !in->failed) {
        if (has_parts(filter->kind)) {
            const weir_filter *part = unpack_node(in, memory, column_count, depth + 1);
            *ARENA_PUSH(memory, parts, filter->count) = part;
        } else {
            *ARENA_PUSH(memory, values, filter->count) = unpack_copy(in, memory);
        }
    }
    filter->parts = parts;
    filter->values = values;
    return filter;
}

const weir_filter *unpack_filter(unpacker *in, arena *memory, uint32_t column_count) {
    return unpack_bool(in) ? unpack_node(in, memory, column_count, 0) : NULL;
}
