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

static void format_items(weir_buffer *out, weir_type type, weir_bytes items, const weir_zone *zone) {
    const char *brackets = type.id == WEIR_ARRAY ? "[]" : type.id == WEIR_MAP ? "{}" : "()";
    weir_buffer_append_byte(out, (uint8_t)brackets[0]);
    weir_bytes item;
    for (size_t i = 0; weir_item_next(&items, &item); i++) {
        if (i) weir_buffer_append_text(out, type.id == WEIR_MAP && i % 2 ? "=" : ", ");
        weir_value_format(out, weir_item_type(type, i), item, zone);
    }
    weir_buffer_append_byte(out, (uint8_t)brackets[1]);
}

/* +1-02 and -3 04:05:06.700 */
static void format_interval(weir_buffer *out, weir_type type, int64_t value) {
    const uint64_t day_ms = (uint64_t)WEIR_SECONDS_PER_DAY * 1000;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    weir_buffer_append_byte(out, value < 0 ? '-' : '+');
    digits_append(out, size / (type.id == WEIR_MONTHS ? 12 : day_ms), 1);
    weir_buffer_append_byte(out, type.id == WEIR_MONTHS ? '-' : ' ');
    if (type.id == WEIR_MONTHS)
        digits_append(out, size % 12, 2);
    else
        weir_time_format(out, (int64_t)(size % day_ms) * 1000000, 3);
}

void weir_value_format(weir_buffer *out, weir_type type, weir_bytes value, const weir_zone *zone) {
    switch (value.data ? type.id : WEIR_NULL) {
    case WEIR_NULL: weir_buffer_append_text(out, "NULL"); break;
    case WEIR_BOOLEAN: weir_buffer_append_text(out, weir_value_int(value) ? "TRUE" : "FALSE"); break;
    case WEIR_TINYINT:
    case WEIR_SMALLINT:
    case WEIR_INT:
    case WEIR_BIGINT: weir_format_int(out, weir_value_int(value)); break;
    case WEIR_FLOAT: weir_format_float(out, (float)weir_value_real(value)); break;
    case WEIR_DOUBLE: weir_format_double(out, weir_value_real(value)); break;
    case WEIR_DECIMAL: weir_decimal_format(out, weir_value_decimal(value), type.scale); break;
    case WEIR_CHAR:
    case WEIR_VARCHAR: weir_buffer_append(out, value.data, value.size); break;
    case WEIR_BINARY:
    case WEIR_VARBINARY: format_hex(out, value); break;
    case WEIR_DATE: weir_date_format(out, (int32_t)weir_value_int(value)); break;
    case WEIR_TIME: weir_time_format(out, weir_value_int(value), type.precision); break;
    case WEIR_TIMESTAMP: weir_timestamp_format(out, weir_value_timestamp(value), type.precision); break;
    case WEIR_TIMESTAMP_LTZ:
        weir_timestamp_format(out, weir_zone_to_local(zone, weir_value_timestamp(value)), type.precision);
        break;
    case WEIR_ARRAY:
    case WEIR_MAP:
    case WEIR_ROW: format_items(out, type, value, zone); break;
    case WEIR_MONTHS:
    case WEIR_MILLISECONDS: format_interval(out, type, weir_value_int(value));
    }
}

void weir_format_value(weir_buffer *out, weir_type type, const weir_column *column, uint32_t row,
                       const weir_zone *zone) {
    weir_value_format(out, type, weir_column_value(column, row), zone);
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
    weir_buffer nested = {0};
    if (weir_type_is_nested(type)) {
        weir_value_format(&nested, type, whole, zone);
        whole = shown = weir_buffer_view(&nested);
    }
    if (!weir_type_is_binary(type)) {
        shown.size = weir_utf8_prefix_size(whole, KEY_VALUE_CHARACTERS);
        format_quoted(out, shown);
    } else {
        shown.size = WEIR_MIN(whole.size, KEY_VALUE_CHARACTERS / 2);
        format_hex(out, shown);
    }
    if (shown.size < whole.size) weir_buffer_append_text(out, "...");
    weir_buffer_free(&nested);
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
