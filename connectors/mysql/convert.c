#include "connectors/mysql/convert.h"

#include <math.h>

#include "weir/decimal.h"
#include "weir/text.h"

static const char out_of_range[] = "is out of range";
static const char too_long[] = "is too long";

static weir_bytes text_of(const mysql_conversion *c, const mysql_value *value) {
    if (c->from->kind == MYSQL_KIND_DECIMAL) return value->bytes;
    c->scratch->size = 0;
    mysql_value_format(c->scratch, c->from, value, c->zone);
    return weir_buffer_view(c->scratch);
}

static const char *append_whole(weir_column *out, weir_decimal number) {
    int64_t max = INT64_MAX >> (64 - 8 * out->width);
    if (number > max || number < -max - 1) return out_of_range;
    weir_column_append_int(out, (int64_t)number);
    return NULL;
}

static const char *integer_as_integer(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    return append_whole(out, mysql_value_number(c->from, value));
}

static const char *integer_as_boolean(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    return append_whole(out, mysql_value_number(c->from, value) != 0);
}

static const char *integer_as_decimal(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    weir_decimal scaled;
    if (!weir_decimal_rescale(mysql_value_number(c->from, value), 0, c->to.precision, c->to.scale, &scaled))
        return out_of_range;
    weir_column_append_decimal(out, scaled);
    return NULL;
}

/* Through its digits, so that a FLOAT of 1.005 rounds as it reads. */
static const char *fraction_as_exact(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    bool whole = c->to.id != WEIR_DECIMAL;
    weir_decimal number;
    if (weir_decimal_parse(text_of(c, value), whole ? WEIR_MAX_PRECISION : c->to.precision, whole ? 0 : c->to.scale,
                           &number) != WEIR_PARSED)
        return out_of_range;
    if (whole) return append_whole(out, number);
    weir_column_append_decimal(out, number);
    return NULL;
}

static const char *append_real(weir_column *out, double number) {
    if (out->width == sizeof(float) && isinf((float)number)) return out_of_range;
    weir_column_append_real(out, number);
    return NULL;
}

static const char *real_as_real(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    (void)c;
    return append_real(out, value->real);
}

static const char *exact_as_real(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    c->scratch->size = 0;
    mysql_value_format(c->scratch, c->from, value, NULL);
    const char *digits = weir_buffer_text(c->scratch);
    return append_real(out, c->to.id == WEIR_FLOAT ? strtof(digits, NULL) : strtod(digits, NULL));
}

static const char *append_binary(const mysql_conversion *c, weir_bytes bytes, weir_column *out) {
    if (bytes.size > (size_t)c->to.precision || bytes.size > WEIR_MAX_VALUE_BYTES) return too_long;
    weir_column_append_bytes(out, bytes.data, bytes.size);
    return NULL;
}

static const char *binary_as_binary(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    return append_binary(c, value->bytes, out);
}

static const char *bits_as_binary(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    uint8_t bytes[8];
    size_t size = WEIR_MIN((c->from->length + 7) / 8, sizeof bytes);
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)((uint64_t)value->integer >> 8 * (size - 1 - i));
    return append_binary(c, (weir_bytes){bytes, size}, out);
}

static const char *append_text(const mysql_conversion *c, weir_bytes text, weir_column *out) {
    size_t max_characters = (size_t)c->to.precision;
    if (!weir_utf8_is_valid(text)) return "is not valid UTF-8";
    if (text.size > WEIR_MAX_VALUE_BYTES || (text.size > max_characters && weir_utf8_length(text) > max_characters))
        return too_long;
    weir_column_append_bytes(out, text.data, text.size);
    return NULL;
}

static const char *bytes_as_text(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    if (!c->charset) return append_text(c, value->bytes, out);
    c->scratch->size = 0;
    if (!mysql_charset_decode(c->charset, value->bytes, c->scratch)) return "has a character that Unicode lacks";
    return append_text(c, weir_buffer_view(c->scratch), out);
}

static const char *any_as_text(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    return append_text(c, text_of(c, value), out);
}

static const char *labels_as_text(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    uint64_t chosen = (uint64_t)value->integer, count = c->from->label_count;
    bool known = c->from->kind == MYSQL_KIND_ENUM ? chosen <= count : count >= 64 || chosen >> count == 0;
    return known ? any_as_text(c, value, out) : "is not among the labels that the column had when the job started";
}

static const char *zero_date(const mysql_conversion *c, weir_column *out) {
    if (c->to.not_null) return "is a zero date, which reads as NULL";
    weir_column_append_null(out);
    return NULL;
}

static const char *append_timestamp(const mysql_conversion *c, weir_timestamp time, weir_column *out) {
    time.nanos = weir_nanos_truncate(time.nanos, c->to.precision);
    weir_column_append_timestamp(out, time);
    return NULL;
}

static const char *from_date(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    mysql_datetime parts = mysql_datetime_unpack(value->integer);
    if (!parts.date.year || !parts.date.month || !parts.date.day) return zero_date(c, out);
    if (weir_type_is_text(c->to)) return any_as_text(c, value, out);
    if (!weir_date_is_valid(parts.date)) return "is not a day of the calendar";
    int32_t days = weir_date_to_days(parts.date);
    if (c->to.id == WEIR_DATE) return append_whole(out, days);
    return append_timestamp(c, weir_timestamp_of(days, mysql_datetime_micros_of_day(parts) * 1000), out);
}

static const char *from_timestamp(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    if (value->integer == 0) return zero_date(c, out);
    if (weir_type_is_text(c->to)) return any_as_text(c, value, out);
    weir_timestamp instant = mysql_value_instant(value);
    return append_timestamp(c, c->to.id == WEIR_TIMESTAMP ? weir_zone_to_local(c->zone, instant) : instant, out);
}

static const char *time_as_time(const mysql_conversion *c, const mysql_value *value, weir_column *out) {
    if (value->integer < 0 || value->integer >= (int64_t)WEIR_SECONDS_PER_DAY * MYSQL_MICROS_PER_SECOND)
        return "is not a time of day";
    return append_whole(out, weir_nanos_truncate(value->integer * 1000, c->to.precision));
}

static mysql_append *choose_for_integer(const mysql_column *from, weir_type to) {
    if (weir_type_is_integer(to)) return integer_as_integer;
    if (to.id == WEIR_BOOLEAN) return integer_as_boolean;
    if (to.id == WEIR_DECIMAL) return integer_as_decimal;
    if (weir_type_is_real(to)) return exact_as_real;
    if (weir_type_is_binary(to) && from->kind == MYSQL_KIND_BIT) return bits_as_binary;
    return weir_type_is_text(to) ? any_as_text : NULL;
}

static mysql_append *choose_for_fraction(const mysql_column *from, weir_type to) {
    if (weir_type_is_real(to)) return from->kind == MYSQL_KIND_REAL ? real_as_real : exact_as_real;
    if (weir_type_is_numeric(to)) return fraction_as_exact;
    return weir_type_is_text(to) ? any_as_text : NULL;
}

mysql_append *mysql_convert_choose(const mysql_column *from, weir_type to) {
    bool text = weir_type_is_text(to);
    switch (from->kind) {
    case MYSQL_KIND_INTEGER:
    case MYSQL_KIND_BIT:
    case MYSQL_KIND_YEAR: return choose_for_integer(from, to);
    case MYSQL_KIND_REAL:
    case MYSQL_KIND_DECIMAL: return choose_for_fraction(from, to);
    case MYSQL_KIND_ENUM:
    case MYSQL_KIND_SET: return text ? labels_as_text : NULL;
    case MYSQL_KIND_DATE: return text || to.id == WEIR_DATE || to.id == WEIR_TIMESTAMP ? from_date : NULL;
    case MYSQL_KIND_DATETIME: return text || to.id == WEIR_TIMESTAMP ? from_date : NULL;
    case MYSQL_KIND_TIMESTAMP: return text || weir_type_is_timestamp(to) ? from_timestamp : NULL;
    case MYSQL_KIND_TIME: return text ? any_as_text : to.id == WEIR_TIME ? time_as_time : NULL;
    case MYSQL_KIND_TEXT: return text ? bytes_as_text : NULL;
    case MYSQL_KIND_BINARY: return text ? bytes_as_text : weir_type_is_binary(to) ? binary_as_binary : NULL;
    default: return NULL;
    }
}

bool mysql_convert_keeps_apart(const mysql_column *from, weir_type to) {
    if (weir_type_has_length(to)) return true;
    if (to.id == WEIR_BOOLEAN) return from->length == 1;
    switch (from->kind) {
    case MYSQL_KIND_REAL: return to.id == WEIR_DOUBLE || (to.id == WEIR_FLOAT && from->storage == MYSQL_TYPE_FLOAT);
    case MYSQL_KIND_DECIMAL:
        return !weir_type_is_real(to) && (to.id == WEIR_DECIMAL ? (uint32_t)to.scale : 0) >= from->scale;
    case MYSQL_KIND_DATETIME:
    case MYSQL_KIND_TIMESTAMP:
    case MYSQL_KIND_TIME: return (uint32_t)to.precision >= from->length;
    default: return !weir_type_is_real(to);
    }
}
