/* Delimited text. */
#ifndef CONNECTORS_FORMATS_CSV_H
#define CONNECTORS_FORMATS_CSV_H

#include "common/scan.h"
#include "connectors/formats/scalars.h"

/* In UTF-8. One of no size matches nothing. */
typedef struct {
    uint8_t bytes[4];
    size_t size;
} character;

typedef struct {
    character delimiter, quote, escape, element_delimiter;
    bool is_special[256]; /* starts one of the first three, or ends a line */
    const char *null_literal;
    bool has_comments;
    decimal_style decimals;
    weir_buffer field;
    bool was_quoted;
} csv_state;

static inline bool csv_take(weir_bytes *text, const character *wanted) {
    if (!wanted->size || text->size < wanted->size || *text->data != *wanted->bytes ||
        memcmp(text->data, wanted->bytes, wanted->size) != 0)
        return false;
    scan_skip(text, wanted->size);
    return true;
}

size_t csv_measure(const format_codec *c, weir_bytes text);
bool csv_decode(format_codec *c, weir_bytes record, weir_batch *rows);

#endif
