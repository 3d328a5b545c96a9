#include "sql/expr/program.h"

#include "sql/expr/coercion.h"

#define PROGRAM_VERSION 1

void program_encode(const program *p, const uint32_t *positions, weir_buffer *out) {
    pack_uint(out, PROGRAM_VERSION);
    pack_text(out, p->table);
    pack_key(out, p->input_key);
    pack_key(out, p->output_key);
    pack_uint(out, p->filter != NULL);
    if (p->filter) pack_expr(out, p->filter, positions);
    pack_uint(out, p->column_count);
    for (uint32_t i = 0; i < p->column_count; i++) {
        pack_expr(out, p->columns[i].value, positions);
        pack_uint(out, p->columns[i].nulls);
        pack_uint(out, p->columns[i].lengths);
    }
}

static bool decode_column(unpacker *in, arena *memory, weir_schema input, weir_type type, program_column *out) {
    out->value = unpack_expr(in, memory, input);
    out->nulls = unpack_below(in, NULL_RULES);
    out->lengths = unpack_below(in, LENGTH_RULES);
    if (!out->value || !types_share_form(out->value->type, type)) return false;
    return weir_type_has_length(type) || (out->lengths == LENGTHS_PASS && out->value->type.precision <= type.precision);
}

bool program_decode(weir_bytes encoded, weir_schema input, weir_schema output, arena *memory, program *out) {
    unpacker in = {.input = encoded};
    if (unpack_uint(&in) != PROGRAM_VERSION) return false;
    *out = (program){.column_count = output.count};
    out->table = unpack_text(&in, memory);
    out->input_key = unpack_key(&in, memory, input.count);
    out->output_key = unpack_key(&in, memory, output.count);
    if (unpack_bool(&in)) {
        out->filter = unpack_expr(&in, memory, input);
        if (!out->filter || out->filter->type.id != WEIR_BOOLEAN) return false;
    }
    if (unpack_uint(&in) != output.count) return false;
    out->columns = arena_alloc(memory, output.count, sizeof *out->columns);
    for (uint32_t i = 0; i < output.count; i++)
        if (!decode_column(&in, memory, input, output.fields[i].type, &out->columns[i])) return false;
    return unpack_done(&in);
}
