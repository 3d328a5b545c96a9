#include "weir/text.h"

#include <math.h>

#include "common/digits.h"
#include "weir/decimal.h"

enum { KEY_VALUE_CHARACTERS = 64 };

void weir_format_int(weir_buffer *out, int64_t value) {
    if (value < 0) weir_buffer_append_byte(out, '-');
    digits_append(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

/* Writes the sign. If that leaves nothing to compute (NaN, infinity, zero), writes the rest and returns true. */
static bool format_sign_or_special(weir_buffer *out, double value) {
    if (signbit(value) && !isnan(value)) weir_buffer_append_byte(out, '-');
    if (isfinite(value) && value != 0) return false;
    weir_buffer_append_text(out, isnan(value) ? "NaN" : isinf(value) ? "Infinity" : "0.0");
    return true;
}

static void format_plain(weir_buffer *out, uint64_t digits, int exponent) {
    if (exponent < 0)
        weir_decimal_format(out, digits, -exponent);
    else
        weir_decimal_format(out, digits * weir_decimal_power(exponent + 1), 1);
}

static void format_digits(weir_buffer *out, digits_scientific number) {
    int count = digits_count(number.digits), leading_exponent = number.exponent + count - 1;
    if (leading_exponent >= -3 && leading_exponent < 7) {
        format_plain(out, number.digits, number.exponent);
        return;
    }
    format_plain(out, number.digits, 1 - count);
    weir_buffer_append_byte(out, 'E');
    weir_format_int(out, leading_exponent);
}

void weir_format_double(weir_buffer *out, double value) {
    if (!format_sign_or_special(out, value)) format_digits(out, digits_of_double(value));
}

void weir_format_float(weir_buffer *out, float value) {
    if (!format_sign_or_special(out, value)) format_digits(out, digits_of_float(value));
}

static void format_hex(weir_buffer *out, weir_bytes bytes) {
    weir_buffer_append_text(out, "x'");
    digits_append_hex(out, bytes);
    weir_buffer_append_byte(out, '\'');
}

void weir_format_value(weir_buffer *out, weir_type type, const weir_column *column, uint32_t row,
                       const weir_zone *zone) {
    weir_bytes bytes = weir_column_bytes(column, row);
    switch (weir_column_is_null(column, row) ? WEIR_NULL : type.id) {
    case WEIR_NULL: weir_buffer_append_text(out, "NULL"); break;
    case WEIR_BOOLEAN: weir_buffer_append_text(out, weir_column_int(column, row) ? "TRUE" : "FALSE"); break;
    case WEIR_TINYINT:
    case WEIR_SMALLINT:
    case WEIR_INT:
    case WEIR_BIGINT: weir_format_int(out, weir_column_int(column, row)); break;
    case WEIR_FLOAT: weir_format_float(out, (float)weir_column_real(column, row)); break;
    case WEIR_DOUBLE: weir_format_double(out, weir_column_real(column, row)); break;
    case WEIR_DECIMAL: weir_decimal_format(out, weir_column_decimal(column, row), type.scale); break;
    case WEIR_CHAR:
    case WEIR_VARCHAR: weir_buffer_append(out, bytes.data, bytes.size); break;
    case WEIR_BINARY:
    case WEIR_VARBINARY: format_hex(out, bytes); break;
    case WEIR_DATE: weir_date_format(out, (int32_t)weir_column_int(column, row)); break;
    case WEIR_TIME: weir_time_format(out, weir_column_int(column, row), type.precision); break;
    case WEIR_TIMESTAMP: weir_timestamp_format(out, weir_column_timestamp(column, row), type.precision); break;
    case WEIR_TIMESTAMP_LTZ:
        weir_timestamp_format(out, weir_zone_to_local(zone, weir_column_timestamp(column, row)), type.precision);
        break;
    case WEIR_ARRAY:
    case WEIR_MAP:
    case WEIR_ROW: abort(); /* no column has these types */
    }
}

static void format_quoted(weir_buffer *out, weir_bytes text) {
    weir_buffer_append_byte(out, '\'');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == '\'') weir_buffer_append_byte(out, byte);
        if (byte < ' ' || byte == 0x7f)
            weir_buffer_printf(out, "\\x%02x", byte);
        else
            weir_buffer_append_byte(out, byte);
    }
    weir_buffer_append_byte(out, '\'');
}

static void format_key_value(weir_buffer *out, weir_type type, const weir_column *column, uint32_t row,
                             const weir_zone *zone) {
    if (column->width || weir_column_is_null(column, row)) {
        weir_format_value(out, type, column, row, zone);
        return;
    }
    weir_bytes whole = weir_column_bytes(column, row), shown = whole;
    if (weir_type_is_text(type)) {
        shown.size = weir_utf8_prefix_size(whole, KEY_VALUE_CHARACTERS);
        format_quoted(out, shown);
    } else {
        shown.size = WEIR_MIN(whole.size, KEY_VALUE_CHARACTERS / 2);
        format_hex(out, shown);
    }
    if (shown.size < whole.size) weir_buffer_append_text(out, "...");
}

void weir_format_key(weir_buffer *out, const weir_batch *batch, uint32_t row, weir_key key, const weir_zone *zone) {
    static const uint32_t leading[WEIR_NAMING_COLUMNS] = {0, 1, 2, 3};
    if (!key.count) key = (weir_key){leading, WEIR_MIN(batch->schema.count, WEIR_COUNT(leading))};
    for (uint32_t i = 0; i < key.count; i++) {
        const weir_field *field = &batch->schema.fields[key.columns[i]];
        weir_buffer_printf(out, "%s%s=", i ? ", " : "", field->name);
        format_key_value(out, field->type, &batch->columns[key.columns[i]], row, zone);
    }
}
