/* JSON objects as rows, for the format of that name and for those that wrap them in a change. */
#ifndef CONNECTORS_FORMATS_JSON_H
#define CONNECTORS_FORMATS_JSON_H

#include "connectors/formats/scalars.h"

/* The codec's state, or its first member. */
typedef struct {
    char between;
    bool needs_all, omits_nulls, drops_null_keys;
    const char *null_key; /* or NULL */
    decimal_style decimals;
    weir_bytes *labels; /* "name": for each field */
    weir_buffer text;   /* of a key or string that has escapes */
} json_state;

weir_status json_open(format_codec *c, size_t state_bytes, weir_error *err);
void json_close(void *state);

/* Gives the row that is being built the values of an object's fields, over any that it has. */
bool json_read_fields(format_codec *c, weir_bytes object, weir_batch *rows);
/* Completes that row. */
bool json_end_row(format_codec *c, weir_batch *rows, weir_row_kind kind);
/* Appends what a JSON value, which is known to be well formed, stands for. */
bool json_read_column(format_codec *c, weir_bytes value, const weir_field *field, weir_column *column);
bool json_decode(format_codec *c, weir_bytes record, weir_batch *rows);
bool json_encode(format_codec *c, const weir_batch *rows, uint32_t row, weir_buffer *out);

#endif
