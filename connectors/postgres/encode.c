#include "connectors/postgres/encode.h"

#include "common/digits.h"
#include "weir/decimal.h"
#include "weir/text.h"

/* For each byte, the letter that stands for it after a backslash, or 0 if it stands for itself. */
typedef uint8_t escapes[256];
static const escapes copy_escapes = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
static const escapes array_escapes = {['\\'] = '\\', ['"'] = '"'};

static void encode_text(weir_buffer *out, weir_bytes text, const escapes table) {
    size_t start = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (!table[text.data[at]]) continue;
        weir_buffer_append(out, text.data + start, at - start);
        weir_buffer_append(out, (uint8_t[]){'\\', table[text.data[at]]}, 2);
        start = at + 1;
    }
    if (start < text.size) weir_buffer_append(out, text.data + start, text.size - start);
}

static void encode_bytes(weir_buffer *out, weir_bytes bytes) {
    weir_buffer_append_text(out, "\\\\x");
    digits_append_hex(out, bytes);
}

static void encode_decimal(weir_buffer *out, const write_conversion *conversion, weir_decimal value) {
    int scale = conversion->from.scale;
    /* An integer column takes no point, even with only zeros after it. */
    if (conversion->to.kind == STORED_INTEGER)
        weir_decimal_format(out, value / weir_decimal_power(scale), 0);
    else
        weir_decimal_format(out, value, scale);
}

/* Returns the era to put after the value. The server has no year 0: the year before 1 is 1 BC. A time zone can push a
 * value a day beyond Weir's years at either end. */
static const char *encode_day(weir_buffer *out, int32_t days) {
    enum { FIRST_OF_YEAR_1 = -719162, LAST_OF_YEAR_9999 = 2932896 };
    if (days >= FIRST_OF_YEAR_1 && days <= LAST_OF_YEAR_9999) {
        weir_date_format(out, days);
        return "";
    }
    weir_date date = weir_date_from_days(days);
    weir_buffer_printf(out, "%04d-%02d-%02d", date.year < 1 ? 1 - date.year : date.year, date.month, date.day);
    return date.year < 1 ? " BC" : "";
}

static void encode_timestamp(weir_buffer *out, const write_conversion *conversion, weir_timestamp value) {
    bool to_instant = conversion->to.kind == STORED_INSTANT;
    value = conversion_timestamp(conversion, value);
    const char *era = encode_day(out, weir_timestamp_days(value));
    weir_buffer_append_byte(out, ' ');
    weir_time_format(out, weir_timestamp_nanos_of_day(value), value.nanos ? conversion->to.scale : 0);
    if (to_instant) weir_buffer_append_text(out, "+00");
    if (*era) weir_buffer_append_text(out, era);
}

static void encode_date(weir_buffer *out, const write_conversion *conversion, int32_t days) {
    if (conversion->to.kind == STORED_DATE)
        weir_buffer_append_text(out, encode_day(out, days));
    else
        encode_timestamp(out, conversion, weir_timestamp_of(days, 0));
}

/* None of these forms holds a character that needs an escape. */
static void encode_scalar(weir_buffer *out, const write_conversion *conversion, const weir_column *column,
                          uint32_t row) {
    switch (conversion->from.id) {
    case WEIR_FLOAT:
    case WEIR_DOUBLE:
        /* A FLOAT's own shortest digits would read back as another double. */
        if (conversion->from.id == WEIR_DOUBLE || conversion->to.kind == STORED_DOUBLE)
            weir_format_double(out, weir_column_real(column, row));
        else
            weir_format_float(out, (float)weir_column_real(column, row));
        break;
    case WEIR_DECIMAL: encode_decimal(out, conversion, weir_column_decimal(column, row)); break;
    case WEIR_DATE: encode_date(out, conversion, (int32_t)weir_column_int(column, row)); break;
    case WEIR_TIME: weir_time_format(out, weir_column_int(column, row), conversion->to.scale); break;
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMP_LTZ: encode_timestamp(out, conversion, weir_column_timestamp(column, row)); break;
    default: weir_format_int(out, weir_column_int(column, row));
    }
}

static void encode_elements(weir_buffer *out, const write_conversion *conversion, weir_bytes array,
                            const escapes table) {
    weir_column elements;
    write_conversion each = conversion_of_elements(conversion, array, &elements);
    weir_buffer text = {0};
    pg_encode_array(&text, &each, &elements, NULL, elements.length);
    encode_text(out, weir_buffer_view(&text), table);
    weir_buffer_free(&text);
    weir_column_free(&elements);
}

static void encode_value(weir_buffer *out, const write_conversion *conversion, const weir_column *column, uint32_t row,
                         const escapes table) {
    if (conversion->to.kind == STORED_BYTES)
        encode_bytes(out, weir_column_bytes(column, row));
    else if (weir_type_is_text(conversion->from))
        encode_text(out, weir_column_bytes(column, row), table);
    else if (conversion->from.id == WEIR_ARRAY)
        encode_elements(out, conversion, weir_column_bytes(column, row), table);
    else if (conversion->to.kind == STORED_TEXT)
        weir_format_value(out, conversion->from, column, row, conversion->zone);
    else
        encode_scalar(out, conversion, column, row);
}

void pg_encode_line(weir_buffer *out, const write_conversion *conversions, const weir_batch *batch, uint32_t row) {
    for (uint32_t i = 0; i < batch->schema.count; i++) {
        if (weir_column_is_null(&batch->columns[i], row))
            weir_buffer_append_text(out, "\\N");
        else
            encode_value(out, &conversions[i], &batch->columns[i], row, copy_escapes);
        weir_buffer_append_byte(out, i + 1 < batch->schema.count ? '\t' : '\n');
    }
}

void pg_encode_array(weir_buffer *out, const write_conversion *conversion, const weir_column *column,
                     const uint32_t *rows, uint32_t count) {
    weir_buffer_append_byte(out, '{');
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows ? rows[i] : i;
        if (i) weir_buffer_append_byte(out, ',');
        if (weir_column_is_null(column, row)) {
            weir_buffer_append_text(out, "NULL");
            continue;
        }
        weir_buffer_append_byte(out, '"');
        encode_value(out, conversion, column, row, array_escapes);
        weir_buffer_append_byte(out, '"');
    }
    weir_buffer_append_byte(out, '}');
}
