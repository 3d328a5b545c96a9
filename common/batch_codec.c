#include "common/batch_codec.h"

#include "weir/value.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "column buffers are sent and stored little-endian");

enum { HEADER, KINDS, FIRST_COLUMN };
enum { VALIDITY, OFFSETS, VALUES, PARTS_PER_COLUMN };

uint32_t batch_part_count(weir_schema schema) {
    return FIRST_COLUMN + schema.count * PARTS_PER_COLUMN;
}

/* A column without NULLs sends no bitmap, and one of fixed width no offsets. */
void batch_to_parts(const weir_batch *batch, weir_buffer *header, weir_bytes *parts) {
    size_t start = header->size;
    pack_uint(header, batch->table);
    pack_uint(header, batch->schema_version);
    parts[HEADER] = (weir_bytes){header->data + start, header->size - start};
    parts[KINDS] = weir_buffer_view(&batch->kinds);
    for (uint32_t i = 0; i < batch->schema.count; i++) {
        const weir_column *column = &batch->columns[i];
        weir_bytes *own = parts + FIRST_COLUMN + i * PARTS_PER_COLUMN;
        own[VALIDITY] = (weir_bytes){column->validity, column->null_count ? (column->length + 7) / 8 : 0};
        own[OFFSETS] = (weir_bytes){(const uint8_t *)column->offsets,
                                    column->width ? 0 : (column->length + 1) * sizeof *column->offsets};
        own[VALUES] = (weir_bytes){column->values, weir_column_values_size(column)};
    }
}

static bool offsets_ascend(const uint32_t *offsets, uint32_t rows, size_t total) {
    bool ascend = offsets[0] == 0 && offsets[rows] == total;
    for (uint32_t i = 0; i < rows; i++) ascend &= offsets[i] <= offsets[i + 1];
    return ascend;
}

static bool column_from_parts(weir_column *column, uint32_t rows, const weir_bytes *own) {
    if (own[VALIDITY].size && own[VALIDITY].size != (rows + 7) / 8) return false;
    if (own[OFFSETS].size != (column->width ? 0 : ((size_t)rows + 1) * sizeof *column->offsets)) return false;
    if (column->width ? own[VALUES].size != (size_t)rows * column->width : own[VALUES].size > UINT32_MAX) return false;
    weir_column_reserve(column, rows, own[VALUES].size);
    if (!column->width) {
        memcpy(column->offsets, own[OFFSETS].data, own[OFFSETS].size);
        if (!offsets_ascend(column->offsets, rows, own[VALUES].size)) {
            column->offsets[0] = 0;
            return false;
        }
    }
    if (own[VALUES].size) memcpy(column->values, own[VALUES].data, own[VALUES].size);
    if (own[VALIDITY].size) {
        memcpy(column->validity, own[VALIDITY].data, own[VALIDITY].size);
        if (rows % 8) column->validity[rows / 8] |= 0xffU << (rows % 8);
        for (size_t i = 0; i < own[VALIDITY].size; i++)
            column->null_count += 8 - __builtin_popcount(column->validity[i]);
    }
    column->length = rows;
    return true;
}

static bool items_are_sound(const weir_column *column, weir_type type) {
    for (uint32_t row = 0; weir_type_is_nested(type) && row < column->length; row++)
        if (!weir_value_is_sound(type, weir_column_value(column, row))) return false;
    return true;
}

bool batch_from_parts(weir_batch *batch, const weir_bytes *parts, uint32_t count) {
    if (count != batch_part_count(batch->schema) || parts[KINDS].size > INT32_MAX) return false;
    unpacker header = {.input = parts[HEADER]};
    batch->table = unpack_u32(&header);
    batch->schema_version = unpack_u32(&header);
    bool good = unpack_done(&header);
    uint32_t rows = (uint32_t)parts[KINDS].size;
    for (uint32_t row = 0; row < rows; row++) good &= parts[KINDS].data[row] <= WEIR_REPAIR;
    for (uint32_t i = 0; good && i < batch->schema.count; i++)
        good = column_from_parts(&batch->columns[i], rows, parts + FIRST_COLUMN + i * PARTS_PER_COLUMN) &&
               items_are_sound(&batch->columns[i], batch->schema.fields[i].type);
    if (good)
        weir_buffer_append(&batch->kinds, parts[KINDS].data, rows);
    else
        weir_batch_truncate(batch, 0);
    return good;
}

void pack_batch(weir_buffer *out, const weir_batch *batch) {
    uint32_t count = batch_part_count(batch->schema);
    weir_bytes *parts = weir_alloc(count, sizeof *parts);
    weir_buffer header = {0};
    batch_to_parts(batch, &header, parts);
    for (uint32_t i = 0; i < count; i++) pack_bytes(out, parts[i]);
    weir_buffer_free(&header);
    free(parts);
}

void unpack_batch(unpacker *in, weir_batch *batch) {
    uint32_t count = batch_part_count(batch->schema);
    weir_bytes *parts = weir_alloc(count, sizeof *parts);
    for (uint32_t i = 0; i < count; i++) parts[i] = unpack_bytes(in);
    in->failed = in->failed || !batch_from_parts(batch, parts, count);
    free(parts);
}

void pack_typed_batch(weir_buffer *out, const weir_batch *batch) {
    pack_uint(out, batch->schema.count);
    for (uint32_t i = 0; i < batch->schema.count; i++) pack_type(out, batch->schema.fields[i].type);
    pack_batch(out, batch);
}

static bool holds(weir_type wanted, weir_type stored) {
    bool same = stored.id == wanted.id && stored.scale == wanted.scale && stored.precision <= wanted.precision &&
                stored.child_count == wanted.child_count;
    for (uint32_t i = 0; same && i < stored.child_count; i++)
        same = holds(wanted.children[i].type, stored.children[i].type);
    return same;
}

void unpack_typed_batch(unpacker *in, weir_batch *batch) {
    arena memory = {0};
    in->failed |= unpack_uint(in) != batch->schema.count;
    for (uint32_t i = 0; i < batch->schema.count; i++)
        if (!holds(batch->schema.fields[i].type, unpack_type(in, &memory))) in->failed = true;
    arena_release(&memory);
    if (!in->failed) unpack_batch(in, batch);
}
