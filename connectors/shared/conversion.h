/* Which of Weir's values a database's column can hold unchanged. The server refuses most others itself; the checks here
 * are for those that it would round or cut without a word. */
#ifndef CONNECTORS_SHARED_CONVERSION_H
#define CONNECTORS_SHARED_CONVERSION_H

#include "weir/batch.h"
#include "weir/temporal.h"

typedef enum {
    STORED_OTHER,    /* takes text, which the server reads: uuid, json, an array */
    STORED_UNUSABLE, /* cuts whatever is too long */
    STORED_ENUM,
    STORED_BOOLEAN,
    STORED_INTEGER,
    STORED_NUMERIC,
    STORED_REAL,
    STORED_DOUBLE,
    STORED_TEXT,
    STORED_BYTES,
    STORED_DATE,
    STORED_TIME,
    STORED_TIMESTAMP,
    STORED_INSTANT,
} stored_kind;

#define STORED_UNLIMITED INT32_MAX
#define STORED_SECOND_DIGITS 6

static inline bool stored_has_seconds(stored_kind kind) {
    return kind == STORED_TIME || kind == STORED_TIMESTAMP || kind == STORED_INSTANT;
}

typedef struct stored_type {
    stored_kind kind;
    int32_t length; /* of text, in characters */
    int32_t scale;  /* digits after the point, of exact numbers and of seconds */
    int32_t digits; /* of an exact number in all, where the server says */
    bool padded;    /* character(n), to which trailing spaces mean nothing */
    bool loose;     /* holds different texts equal */
    bool takes_nul;
    const struct stored_type *element; /* of an array, which is STORED_OTHER; else NULL */
} stored_type;

typedef struct write_conversion write_conversion;

/* Why a value cannot be written, as a phrase, or NULL. */
typedef const char *value_check(const write_conversion *conversion, const weir_column *column, uint32_t row);

struct write_conversion {
    weir_type from;
    stored_type to;
    bool is_key;
    const weir_zone *zone; /* between wall clocks and instants */
    value_check *check;    /* optional: for what only one server alters. It sees NULLs too. */
    const void *detail;    /* for check */
};

typedef enum {
    FIT_IMPOSSIBLE,
    FIT_EXACT,   /* each value arrives as it is, or is refused */
    FIT_ROUNDED, /* some values lose digits, and it is not known which */
} write_fit;

/* For an ARRAY: the conversion of its elements. If `elements` is given, it is set up with those of one value. */
write_conversion conversion_of_elements(const write_conversion *conversion, weir_bytes array, weir_column *elements);

write_fit conversion_fit(const write_conversion *conversion);
/* Whether the column may hold two keys equal that Weir tells apart. */
bool conversion_merges_keys(const write_conversion *conversion);
/* Why the first of these values that cannot be written cannot be, as a phrase; NULL if all can. */
const char *conversion_refusal(const write_conversion *conversion, const weir_column *column, const uint32_t *rows,
                               uint32_t count);
/* The one of those phrases that is for a NUL byte. */
extern const char conversion_nul_refusal[];
/* As an instant if the column holds instants, and else as a wall clock. */
weir_timestamp conversion_timestamp(const write_conversion *conversion, weir_timestamp value);

#endif
