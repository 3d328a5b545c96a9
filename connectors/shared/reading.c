#include "connectors/shared/reading.h"

#include <math.h>

#include "weir/decimal.h"
#include "weir/text.h"

static const char too_long[] = "is too long";

const char *reading_append_null(weir_type to, weir_column *out) {
    if (to.not_null) return "is not allowed";
    weir_column_append_null(out);
    return NULL;
}

const char *reading_append_whole(weir_decimal number, weir_column *out) {
    int64_t max = INT64_MAX >> (64 - 8 * out->width);
    if (number > max || number < -max - 1) return READING_OUT_OF_RANGE;
    weir_column_append_int(out, (int64_t)number);
    return NULL;
}

const char *reading_append_real(double number, weir_column *out) {
    if (out->width == sizeof(float) && isinf((float)number)) return READING_OUT_OF_RANGE;
    weir_column_append_real(out, number);
    return NULL;
}

const char *reading_append_digits(weir_bytes digits, weir_type to, weir_column *out) {
    bool whole = to.id != WEIR_DECIMAL;
    weir_decimal number;
    if (weir_decimal_parse(digits, whole ? WEIR_MAX_PRECISION : to.precision, whole ? 0 : to.scale, &number) !=
        WEIR_PARSED)
        return READING_OUT_OF_RANGE;
    if (whole) return reading_append_whole(number, out);
    weir_column_append_decimal(out, number);
    return NULL;
}

const char *reading_append_binary(weir_bytes bytes, weir_type to, weir_column *out) {
    if (bytes.size > (size_t)to.precision || bytes.size > WEIR_MAX_VALUE_BYTES) return too_long;
    weir_column_append_bytes(out, bytes.data, bytes.size);
    return NULL;
}

const char *reading_append_text(weir_bytes text, weir_type to, weir_column *out) {
    size_t max_characters = (size_t)to.precision;
    if (!weir_utf8_is_valid(text)) return "is not valid UTF-8";
    if (text.size > WEIR_MAX_VALUE_BYTES || (text.size > max_characters && weir_utf8_length(text) > max_characters))
        return too_long;
    weir_column_append_bytes(out, text.data, text.size);
    return NULL;
}

const char *reading_append_timestamp(weir_timestamp time, weir_type to, weir_column *out) {
    time.nanos = weir_nanos_truncate(time.nanos, to.precision);
    weir_column_append_timestamp(out, time);
    return NULL;
}

void reading_show(weir_buffer *out, weir_bytes text, bool quoted) {
    enum { MAX_SHOWN_BYTES = 80 };
    size_t size = WEIR_MIN(text.size, MAX_SHOWN_BYTES);
    while (size && size < text.size && (text.data[size] & 0xC0) == 0x80) size--;
    weir_buffer_append_text(out, quoted ? "'" : "");
    for (size_t i = 0; i < size; i++) weir_buffer_append_byte(out, text.data[i] < ' ' ? '?' : text.data[i]);
    weir_buffer_printf(out, "%s%s", size < text.size ? "..." : "", quoted ? "'" : "");
}

weir_status reading_refuse(const weir_context *context, const unreadable_value *v, weir_row_kind kind,
                           weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "cannot read column \"%s\" of table %s as %s%s in the row with %s: %s %s",
                   v->column, v->table, weir_type_name(v->to).text, v->to.not_null ? " NOT NULL" : "", v->key, v->value,
                   v->fault);
    weir_hint(err, "Declare the column with a type that holds this value, or leave it out, and resume the job.");
    return weir_refuse_row(context, v->key, kind, NULL, 0, err);
}

weir_status reading_fail_missing(const char *table, const char *column, const char *nearest, const char *declared,
                                 weir_sql_pos pos, weir_error *err) {
    weir_error_set(err, pos, "table %s has no column \"%s\"", table, column);
    if (nearest)
        weir_hint(err, "Did you mean \"%s\"?", nearest);
    else
        weir_hint(err, "Remove the column from the declaration of \"%s\", or add it to the table.", declared);
    return WEIR_INVALID;
}

void reading_fail_type(const char *table, const char *column, const char *type, weir_type to, weir_sql_pos pos,
                       weir_error *err) {
    weir_error_set(err, pos, "cannot read column \"%s\" of table %s as %s: its type is %s", column, table,
                   weir_type_name(to).text, type);
    weir_hint(err, "Declare it with the matching type, or as STRING.");
}
