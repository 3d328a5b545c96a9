/* JSON objects as rows, for the format of that name and for those that wrap them in a change. */
#ifndef CONNECTORS_FORMATS_JSON_H
#define CONNECTORS_FORMATS_JSON_H

#include "common/json_text.h"
#include "connectors/formats/scalars.h"

typedef struct {
    weir_type type;
    weir_bytes label; /* "name": */
    uint64_t label_words[2], label_masks[2];
    /* The date that was read last. */
    bool has_day;
    uint8_t day_text[sizeof "2024-03-15" - 1];
    int32_t day;
} json_field;

/* The codec's state, or its first member. */
typedef struct {
    char between;
    bool needs_all, omits_nulls, drops_null_keys;
    const char *null_key; /* or NULL */
    decimal_style decimals;
    json_field *fields;
    bool has_all;     /* the last object is known to have given every field */
    weir_buffer text; /* of a key or string that has escapes */
} json_state;

weir_status json_open(format_codec *c, size_t state_bytes, weir_error *err);
void json_close(void *state);

/* Gives the row that is being built the values of an object's fields, over any that it has. */
bool json_read_fields(format_codec *c, weir_bytes object, weir_batch *rows);
/* Completes that row. */
bool json_end_row(format_codec *c, weir_batch *rows, weir_row_kind kind);
/* Appends what a JSON value, which is known to be well formed, stands for. */
bool json_read_column(format_codec *c, weir_bytes value, const weir_field *field, weir_column *column);
/* rest starts where the reading has stopped. */
bool json_fail_syntax(format_codec *c, weir_bytes rest);
bool json_decode(format_codec *c, weir_bytes record, weir_batch *rows);
bool json_encode(format_codec *c, const weir_batch *rows, uint32_t row, weir_buffer *out);

/* json_quick.c */
void json_prepare_field(json_field *f, weir_type type, weir_bytes label);
/* Takes members for as long as they are that field and those declared after it, and easy to read. With has_key, the
 * walk is past the first key. Returns the first field that it has not taken. */
uint32_t json_take_fields(format_codec *c, json_text_walk *walk, uint32_t field, bool has_key, weir_batch *rows);

#endif
