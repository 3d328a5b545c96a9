/* A value as the server holds it. Query results and binlog rows are both decoded to this, so that all that follows is
 * the same for the two. */
#ifndef CONNECTORS_MYSQL_VALUE_H
#define CONNECTORS_MYSQL_VALUE_H

#include "common/pack.h"
#include "connectors/mysql/column.h"
#include "weir/temporal.h"

#define MYSQL_MICROS_PER_SECOND 1000000

/* The column's kind says which member holds it. The bytes are borrowed. */
typedef struct {
    union {
        int64_t integer;
        double real;
        weir_bytes bytes;
    };
    bool null;
} mysql_value;

/* Any part may be zero, and the day may be one that the month lacks. */
typedef struct {
    weir_date date;
    int32_t hour, minute, second, micros;
} mysql_datetime;

/* The server's own packed form, which sorts as the dates do. */
static inline int64_t mysql_datetime_pack(mysql_datetime t) {
    int64_t date = ((int64_t)t.date.year * 13 + t.date.month) << 5 | t.date.day;
    return (int64_t)((uint64_t)(date << 17 | t.hour << 12 | t.minute << 6 | t.second) << 24) | t.micros;
}

static inline mysql_datetime mysql_datetime_unpack(int64_t packed) {
    int32_t months = (int32_t)(packed >> 46), time = (int32_t)(packed >> 24 & 0x1FFFF);
    return (mysql_datetime){.date = {months / 13, months % 13, (int32_t)(packed >> 41 & 31)},
                            .hour = time >> 12,
                            .minute = time >> 6 & 63,
                            .second = time & 63,
                            .micros = (int32_t)(packed & 0xFFFFFF)};
}

static inline int64_t mysql_datetime_micros_of_day(mysql_datetime t) {
    return (((int64_t)t.hour * 60 + t.minute) * 60 + t.second) * MYSQL_MICROS_PER_SECOND + t.micros;
}

/* For the kinds that an integer holds: its value, signed or not. */
static inline weir_decimal mysql_value_number(const mysql_column *column, const mysql_value *value) {
    return column->is_unsigned ? (weir_decimal)(uint64_t)value->integer : value->integer;
}

static inline weir_timestamp mysql_value_instant(const mysql_value *value) {
    return (weir_timestamp){value->integer / MYSQL_MICROS_PER_SECOND, value->integer % MYSQL_MICROS_PER_SECOND * 1000};
}

/* A DECIMAL's text without the leading zeros of ZEROFILL. */
weir_bytes mysql_decimal_trim(weir_bytes digits);

/* None of the following takes a NULL. */

/* Negative, zero or positive, as the server orders them, except that text compares by bytes and not by collation. */
int mysql_value_compare(const mysql_column *column, const mysql_value *a, const mysql_value *b);
/* Makes value own its bytes through the arena. */
void mysql_value_keep(const mysql_column *column, mysql_value *value, arena *memory);
/* For people. Text stays in the column's character set. A TIMESTAMP is shown in zone, or in UTC if that is NULL. */
void mysql_value_format(weir_buffer *out, const mysql_column *column, const mysql_value *value, const weir_zone *zone);
/* For SQL: a constant that compares with column->sql, and with another such constant, in the column's order. */
void mysql_value_literal(weir_buffer *out, const mysql_column *column, const mysql_value *value);
void mysql_value_pack(weir_buffer *out, const mysql_column *column, const mysql_value *value);
mysql_value mysql_value_unpack(unpacker *in, const mysql_column *column, arena *memory);

#endif
