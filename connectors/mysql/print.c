#include "connectors/mysql/print.h"

#include <math.h>
#include <stdio.h>

#include "common/digits.h"

enum { MOST_PLAIN_DIGITS = 15, FLOAT_WIDTH = 12, DOUBLE_WIDTH = 22, YEAR_WIDTH = 4 };

static void append_zeros(weir_buffer *out, int count) {
    for (; count > 0; count--) weir_buffer_append_byte(out, '0');
}

/* With `decimals` of them after the point, or as many as there are if that is negative. */
static void print_digits(weir_buffer *out, digits_scientific number, int decimals) {
    uint8_t digits[20];
    int count = digits_count(number.digits), point = count + number.exponent;
    digits_write(digits, number.digits, count);
    if (decimals < 0 && (point <= -MOST_PLAIN_DIGITS || (point > MOST_PLAIN_DIGITS && count <= point))) {
        weir_buffer_printf(out, "%c%s%.*se%d", digits[0], count > 1 ? "." : "", count - 1, digits + 1, point - 1);
        return;
    }
    int whole = WEIR_MAX(WEIR_MIN(point, count), 0), fraction = WEIR_MAX(count - point, 0);
    weir_buffer_append(out, digits, (size_t)whole);
    append_zeros(out, whole ? point - count : 1);
    if (fraction || decimals > 0) weir_buffer_append_byte(out, '.');
    append_zeros(out, -point);
    weir_buffer_append(out, digits + whole, (size_t)(count - whole));
    append_zeros(out, decimals - fraction);
}

static void print_real(weir_buffer *out, double value, int decimals) {
    if (signbit(value)) weir_buffer_append_byte(out, '-');
    print_digits(out, value != 0 && isfinite(value) ? digits_of_double(value) : (digits_scientific){0}, decimals);
}

void mysql_print_double(weir_buffer *out, double value) {
    print_real(out, value, -1);
}

static void print_column_real(weir_buffer *out, const mysql_column *column, double value) {
    char rounded[512];
    if (column->length)
        snprintf(rounded, sizeof rounded, "%.*f", (int)WEIR_MIN(column->scale, 30), value);
    else
        snprintf(rounded, sizeof rounded, "%.*e", column->storage == MYSQL_TYPE_FLOAT ? 5 : 16, value);
    print_real(out, strtod(rounded, NULL), column->length ? (int)column->scale : -1);
}

static size_t width_of(const mysql_column *column) {
    if (column->kind == MYSQL_KIND_YEAR) return YEAR_WIDTH;
    if (!column->zerofill) return 0;
    if (column->kind == MYSQL_KIND_DECIMAL) return column->length + (column->scale > 0);
    if (column->length) return column->length;
    switch (column->storage) {
    case MYSQL_TYPE_TINY: return 3;
    case MYSQL_TYPE_SHORT: return 5;
    case MYSQL_TYPE_INT24: return 8;
    case MYSQL_TYPE_LONG: return 10;
    case MYSQL_TYPE_LONGLONG: return 20;
    case MYSQL_TYPE_FLOAT: return FLOAT_WIDTH;
    default: return DOUBLE_WIDTH;
    }
}

void mysql_print_value(weir_buffer *out, const mysql_column *column, const mysql_value *value, const weir_zone *zone) {
    size_t start = out->size, width = width_of(column);
    if (column->kind == MYSQL_KIND_REAL)
        print_column_real(out, column, value->real);
    else
        mysql_value_format(out, column, value, zone);
    size_t size = out->size - start;
    if (size >= width) return;
    append_zeros(out, (int)(width - size));
    memmove(out->data + out->size - size, out->data + start, size);
    memset(out->data + start, '0', width - size);
}
