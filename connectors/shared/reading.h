/* What readers of databases share: the last step from a server's value into a declared column, and their errors. */
#ifndef CONNECTORS_SHARED_READING_H
#define CONNECTORS_SHARED_READING_H

#include "weir/context.h"

#define READING_OUT_OF_RANGE "is out of range"

/* Each appends the value and returns NULL, or else returns a phrase that says what is wrong with it. */
const char *reading_append_null(weir_type to, weir_column *out);
const char *reading_append_whole(weir_decimal number, weir_column *out);
const char *reading_append_real(double number, weir_column *out);
/* A number's digits, into an integer or a DECIMAL. Those beyond its scale are rounded. */
const char *reading_append_digits(weir_bytes digits, weir_type to, weir_column *out);
const char *reading_append_binary(weir_bytes bytes, weir_type to, weir_column *out);
const char *reading_append_text(weir_bytes text, weir_type to, weir_column *out);
/* Digits of a second beyond the declared precision are cut. */
const char *reading_append_timestamp(weir_timestamp time, weir_type to, weir_column *out);

/* Appends a value's text for a message: cut if it is long, and with no control characters. */
void reading_show(weir_buffer *out, weir_bytes text, bool quoted);

typedef struct {
    const char *table, *column;
    weir_type to;
    const char *key, *value, *fault; /* as the user should see them */
} unreadable_value;

/* Gives the value's row to weir_refuse_row. */
weir_status reading_refuse(const weir_context *context, const unreadable_value *v, weir_row_kind kind, weir_error *err);
/* For a declared column that the table lacks. nearest may be NULL. */
weir_status reading_fail_missing(const char *table, const char *column, const char *nearest, const char *declared,
                                 weir_sql_pos pos, weir_error *err);
/* For a column none of whose values can be read as the declared type. */
void reading_fail_type(const char *table, const char *column, const char *type, weir_type to, weir_sql_pos pos,
                       weir_error *err);

#endif
