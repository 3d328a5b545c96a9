#include "taskmanager/row_codec.h"

static void encode_value(weir_buffer *out, const weir_column *column, uint32_t row) {
    bool present = !weir_column_is_null(column, row);
    weir_buffer_append_byte(out, present);
    if (!present) return;
    weir_bytes value = weir_column_bytes(column, row);
    uint32_t size = (uint32_t)value.size;
    if (!column->width) weir_buffer_append(out, &size, sizeof size);
    weir_buffer_append(out, value.data, size);
}

void row_encode(weir_buffer *out, const weir_batch *batch, uint32_t row) {
    for (uint32_t i = 0; i < batch->schema.count; i++) encode_value(out, &batch->columns[i], row);
}

void row_encode_key(weir_buffer *out, const weir_batch *batch, uint32_t row, weir_key key) {
    for (uint32_t i = 0; i < key.count; i++) encode_value(out, &batch->columns[key.columns[i]], row);
}

/* Moves *at past one value. A NULL comes back with no data. */
static weir_bytes next_value(const weir_column *column, const uint8_t **at) {
    if (!*(*at)++) return (weir_bytes){0};
    uint32_t size = column->width;
    if (!size) {
        memcpy(&size, *at, sizeof size);
        *at += sizeof size;
    }
    *at += size;
    return (weir_bytes){*at - size, size};
}

size_t row_encoded_size(const weir_batch *batch, const uint8_t *encoded) {
    const uint8_t *at = encoded;
    for (uint32_t i = 0; i < batch->schema.count; i++) next_value(&batch->columns[i], &at);
    return (size_t)(at - encoded);
}

void row_decode(weir_batch *batch, const uint8_t *encoded, weir_row_kind kind) {
    for (weir_column *column = batch->columns; column < batch->columns + batch->schema.count; column++) {
        weir_bytes value = next_value(column, &encoded);
        if (!value.data)
            weir_column_append_null(column);
        else if (column->width)
            memcpy(weir_column_append_slot(column), value.data, value.size);
        else
            weir_column_append_bytes(column, value.data, value.size);
    }
    weir_batch_end_row(batch, kind);
}
