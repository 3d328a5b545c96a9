#include "weir/value.h"

#include "weir/decimal.h"
#include "weir/text.h"

size_t weir_item_count(weir_bytes items) {
    size_t count = 0;
    for (weir_bytes item; weir_item_next(&items, &item);) count++;
    return count;
}

weir_bytes weir_item_at(weir_bytes items, size_t index) {
    for (weir_bytes item; weir_item_next(&items, &item); index--)
        if (!index) return item;
    return WEIR_NO_VALUE;
}

void weir_item_append(weir_buffer *items, weir_bytes item) {
    uint32_t head = item.data ? (uint32_t)item.size + 1 : 0;
    weir_buffer_append(items, &head, sizeof head);
    if (item.data) weir_buffer_append(items, item.data, item.size);
}

size_t weir_item_begin(weir_buffer *items) {
    weir_item_append(items, WEIR_NO_VALUE);
    return items->size;
}

void weir_item_end(weir_buffer *items, size_t begun) {
    uint32_t head = (uint32_t)(items->size - begun) + 1;
    memcpy(items->data + begun - sizeof head, &head, sizeof head);
}

static bool items_are_sound(weir_type type, weir_bytes items) {
    size_t count = 0;
    for (weir_bytes item; weir_item_next(&items, &item); count++)
        if (!weir_value_is_sound(weir_item_type(type, count), item)) return false;
    return !items.size && (type.id == WEIR_ROW ? count == type.child_count : count % type.child_count == 0);
}

bool weir_value_is_sound(weir_type type, weir_bytes value) {
    if (!value.data) return true;
    if (weir_type_is_nested(type)) return items_are_sound(type, value);
    uint32_t width = weir_type_width(type);
    if (!width) return !weir_type_is_text(type) || weir_utf8_is_valid(value);
    if (value.size != width) return false;
    switch (type.id) {
    case WEIR_NULL: return false;
    case WEIR_BOOLEAN: return *value.data <= 1;
    case WEIR_DECIMAL: return weir_decimal_fits(weir_value_decimal(value), type.precision);
    case WEIR_DATE: return weir_timestamp_is_valid(weir_timestamp_of((int32_t)weir_value_int(value), 0));
    case WEIR_TIME: return (uint64_t)weir_value_int(value) / WEIR_NANOS_PER_SECOND < WEIR_SECONDS_PER_DAY;
    default: return !weir_type_is_timestamp(type) || weir_timestamp_is_valid(weir_value_timestamp(value));
    }
}
