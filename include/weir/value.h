/* One value on its own: the bytes that a column holds for it, at any alignment. NULL has no data.
 *
 * An ARRAY, MAP or ROW is a run of items, each a value with four bytes before it: its size plus one, or 0 for NULL. So
 * a column of them is laid out like one of BYTES, and is hashed, compared, sent and stored like one. */
#ifndef WEIR_VALUE_H
#define WEIR_VALUE_H

#include "weir/column.h"

#define WEIR_NO_VALUE ((weir_bytes){0})
/* Of a variable that has the form of the value. */
#define WEIR_VALUE_OF(variable) ((weir_bytes){(const uint8_t *)&(variable), sizeof(variable)})

/* Whether these bytes are a value of the type, through all its items. Check those that come from outside. */
bool weir_value_is_sound(weir_type type, weir_bytes value);

/* Unlike weir_buffer_view, it has data even when it is empty. */
static inline weir_bytes weir_buffer_value(const weir_buffer *buffer) {
    return buffer->size ? weir_buffer_view(buffer) : weir_bytes_of("");
}

static inline weir_bytes weir_column_value(const weir_column *column, uint32_t row) {
    return weir_column_is_null(column, row) ? WEIR_NO_VALUE : weir_column_bytes(column, row);
}

static inline void weir_column_append_value(weir_column *column, weir_bytes value) {
    if (!value.data)
        weir_column_append_null(column);
    else if (column->width)
        memcpy(weir_column_append_slot(column), value.data, column->width);
    else
        weir_column_append_bytes(column, value.data, value.size);
}

/* These read what the weir_column_* of the same name read. */
static inline int64_t weir_value_int(weir_bytes value) {
    int16_t small;
    int32_t middling;
    int64_t large;
    switch (value.size) {
    case 1: return (int8_t)*value.data;
    case 2: return memcpy(&small, value.data, sizeof small), small;
    case 4: return memcpy(&middling, value.data, sizeof middling), middling;
    default: return memcpy(&large, value.data, sizeof large), large;
    }
}

static inline double weir_value_real(weir_bytes value) {
    float single;
    double wide;
    if (value.size == sizeof single) return memcpy(&single, value.data, sizeof single), single;
    return memcpy(&wide, value.data, sizeof wide), wide;
}

static inline weir_decimal weir_value_decimal(weir_bytes value) {
    weir_decimal decimal;
    return memcpy(&decimal, value.data, sizeof decimal), decimal;
}

static inline weir_timestamp weir_value_timestamp(weir_bytes value) {
    weir_timestamp timestamp;
    return memcpy(&timestamp, value.data, sizeof timestamp), timestamp;
}

/* The type of a nested value's item. */
static inline weir_type weir_item_type(weir_type nested, size_t index) {
    return nested.children[index % nested.child_count].type;
}

/* Takes the first item off a run. False at its end. */
static inline bool weir_item_next(weir_bytes *items, weir_bytes *item) {
    uint32_t head;
    if (items->size < sizeof head) return false;
    memcpy(&head, items->data, sizeof head);
    size_t size = head ? head - 1 : 0;
    if (size > items->size - sizeof head) return false;
    *item = (weir_bytes){head ? items->data + sizeof head : NULL, size};
    *items = (weir_bytes){items->data + sizeof head + size, items->size - sizeof head - size};
    return true;
}

size_t weir_item_count(weir_bytes items);
/* NULL past the end. */
weir_bytes weir_item_at(weir_bytes items, size_t index);
void weir_item_append(weir_buffer *items, weir_bytes item);
/* For an item that is written in place: all that is appended between the two. */
size_t weir_item_begin(weir_buffer *items);
void weir_item_end(weir_buffer *items, size_t begun);

#endif
