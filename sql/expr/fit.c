#include "sql/expr/fit.h"

#include "sql/expr/coercion.h"
#include "weir/text.h"

fitted fit_to_type(weir_bytes value, weir_type type) {
    bool text = weir_type_is_text(type);
    size_t length = (size_t)type.precision;
    fitted result = {.kept = value, .filler = text ? ' ' : 0};
    if (value.size > length) result.kept.size = text ? weir_utf8_prefix_size(value, length) : length;
    if (type_is_padded(type)) result.padding = length - (text ? weir_utf8_length(result.kept) : result.kept.size);
    return result;
}

void fit_append(weir_column *column, fitted value) {
    uint8_t *room = weir_column_begin_bytes(column, value.kept.size + value.padding);
    if (value.kept.size) memcpy(room, value.kept.data, value.kept.size);
    if (value.padding) memset(room + value.kept.size, value.filler, value.padding);
    weir_column_end_bytes(column, value.kept.size + value.padding);
}
