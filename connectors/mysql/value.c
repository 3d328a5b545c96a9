#include "connectors/mysql/value.h"

#include "common/digits.h"
#include "common/scan.h"
#include "connectors/mysql/quote.h"
#include "weir/text.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

weir_bytes mysql_decimal_trim(weir_bytes digits) {
    while (digits.size > 1 && digits.data[0] == '0' && digits.data[1] != '.') scan_skip(&digits, 1);
    return digits;
}

/* Both have the column's scale, so the longer has the greater magnitude. */
static int compare_decimals(weir_bytes a, weir_bytes b) {
    int a_sign = scan_sign(&a), b_sign = scan_sign(&b);
    if (a_sign != b_sign) return a_sign;
    return a_sign * (a.size == b.size ? weir_bytes_compare(a, b) : ORDER(a.size, b.size));
}

int mysql_value_compare(const mysql_column *column, const mysql_value *a, const mysql_value *b) {
    switch (column->kind) {
    case MYSQL_KIND_REAL: return ORDER(a->real, b->real);
    case MYSQL_KIND_DECIMAL: return compare_decimals(a->bytes, b->bytes);
    case MYSQL_KIND_TEXT:
    case MYSQL_KIND_BINARY: return weir_bytes_compare(a->bytes, b->bytes);
    default: return ORDER(mysql_value_number(column, a), mysql_value_number(column, b));
    }
}

void mysql_value_keep(const mysql_column *column, mysql_value *value, arena *memory) {
    if (mysql_kind_has_bytes(column->kind))
        value->bytes.data = arena_copy(memory, value->bytes.data, value->bytes.size);
}

/* Not weir_time_format, since hours go past 23 here. */
static void format_time(weir_buffer *out, int64_t micros, uint32_t digits) {
    uint64_t magnitude = micros < 0 ? -(uint64_t)micros : (uint64_t)micros;
    uint64_t seconds = magnitude / MYSQL_MICROS_PER_SECOND;
    weir_buffer_printf(out, "%s%02u:%02u:%02u.%06u", micros < 0 ? "-" : "", (unsigned)(seconds / 3600),
                       (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60),
                       (unsigned)(magnitude % MYSQL_MICROS_PER_SECOND));
    out->size -= digits ? 6 - WEIR_MIN(digits, 6) : 7;
}

static void format_datetime(weir_buffer *out, const mysql_column *column, int64_t packed) {
    mysql_datetime parts = mysql_datetime_unpack(packed);
    weir_buffer_printf(out, "%04d-%02d-%02d", parts.date.year, parts.date.month, parts.date.day);
    if (column->kind == MYSQL_KIND_DATE) return;
    weir_buffer_append_byte(out, ' ');
    format_time(out, mysql_datetime_micros_of_day(parts), column->length);
}

static void format_timestamp(weir_buffer *out, const mysql_column *column, const mysql_value *value,
                             const weir_zone *zone) {
    weir_timestamp instant = mysql_value_instant(value);
    if (value->integer == 0)
        format_datetime(out, column, 0);
    else
        weir_timestamp_format(out, zone ? weir_zone_to_local(zone, instant) : instant, (int)column->length);
}

static void format_labels(weir_buffer *out, const mysql_column *column, uint64_t chosen) {
    if (column->kind == MYSQL_KIND_ENUM) {
        if (chosen >= 1 && chosen <= column->label_count)
            weir_buffer_append(out, column->labels[chosen - 1].data, column->labels[chosen - 1].size);
        return;
    }
    size_t start = out->size;
    for (uint32_t i = 0; i < column->label_count && i < 64; i++) {
        if (!(chosen >> i & 1)) continue;
        if (out->size > start) weir_buffer_append_byte(out, ',');
        weir_buffer_append(out, column->labels[i].data, column->labels[i].size);
    }
}

static void format_integer(weir_buffer *out, const mysql_column *column, int64_t value) {
    if (column->is_unsigned)
        digits_append(out, (uint64_t)value, 1);
    else
        weir_format_int(out, value);
}

void mysql_value_format(weir_buffer *out, const mysql_column *column, const mysql_value *value, const weir_zone *zone) {
    switch (column->kind) {
    case MYSQL_KIND_ENUM:
    case MYSQL_KIND_SET: format_labels(out, column, (uint64_t)value->integer); break;
    case MYSQL_KIND_DATE:
    case MYSQL_KIND_DATETIME: format_datetime(out, column, value->integer); break;
    case MYSQL_KIND_TIME: format_time(out, value->integer, column->length); break;
    case MYSQL_KIND_TIMESTAMP: format_timestamp(out, column, value, zone); break;
    case MYSQL_KIND_DECIMAL:
    case MYSQL_KIND_TEXT: weir_buffer_append(out, value->bytes.data, value->bytes.size); break;
    case MYSQL_KIND_BINARY: mysql_quote_bytes(out, value->bytes); break;
    case MYSQL_KIND_REAL:
        if (column->storage == MYSQL_TYPE_FLOAT)
            weir_format_float(out, (float)value->real);
        else
            weir_format_double(out, value->real);
        break;
    default: format_integer(out, column, value->integer);
    }
}

void mysql_value_literal(weir_buffer *out, const mysql_column *column, const mysql_value *value) {
    switch (column->kind) {
    case MYSQL_KIND_ENUM:
    case MYSQL_KIND_SET: format_integer(out, column, value->integer); break;
    /* The server widens a FLOAT before it compares, so the shortest digits of the float would be another number. */
    case MYSQL_KIND_REAL: weir_buffer_printf(out, "%.17e", value->real); break;
    case MYSQL_KIND_TEXT:
        weir_buffer_printf(out, "%s_%s ", column->form == MYSQL_FORM_PLAIN ? "" : "CAST(", column->charset);
        mysql_quote_bytes(out, value->bytes);
        if (column->form == MYSQL_FORM_PLAIN)
            weir_buffer_printf(out, " COLLATE %s", column->collation);
        else
            weir_buffer_printf(out, " AS %s)", column->type);
        break;
    case MYSQL_KIND_DATE:
    case MYSQL_KIND_DATETIME:
    case MYSQL_KIND_TIME:
    case MYSQL_KIND_TIMESTAMP:
        weir_buffer_append_byte(out, '\'');
        mysql_value_format(out, column, value, NULL);
        weir_buffer_append_byte(out, '\'');
        break;
    default: mysql_value_format(out, column, value, NULL);
    }
}

void mysql_value_pack(weir_buffer *out, const mysql_column *column, const mysql_value *value) {
    if (mysql_kind_has_bytes(column->kind))
        pack_bytes(out, value->bytes);
    else if (column->kind == MYSQL_KIND_REAL)
        pack_double(out, value->real);
    else
        pack_int(out, value->integer);
}

mysql_value mysql_value_unpack(unpacker *in, const mysql_column *column, arena *memory) {
    mysql_value value = {0};
    if (mysql_kind_has_bytes(column->kind))
        value.bytes = unpack_bytes(in);
    else if (column->kind == MYSQL_KIND_REAL)
        value.real = unpack_double(in);
    else
        value.integer = unpack_int(in);
    mysql_value_keep(column, &value, memory);
    return value;
}
