/* Which of Weir's values a column can hold unchanged. The server refuses most others itself; the checks here are for
 * those that it would round or cut without a word. */
#ifndef CONNECTORS_POSTGRES_TYPES_H
#define CONNECTORS_POSTGRES_TYPES_H

#include "weir/batch.h"
#include "weir/temporal.h"

typedef enum {
    PG_OTHER,    /* takes text, which the server reads: uuid, json, an array */
    PG_UNUSABLE, /* name and "char", which cut whatever is too long */
    PG_ENUM,
    PG_BOOLEAN,
    PG_INTEGER,
    PG_NUMERIC,
    PG_REAL,
    PG_DOUBLE,
    PG_TEXT,
    PG_BYTEA,
    PG_DATE,
    PG_TIME,
    PG_TIMESTAMP,
    PG_TIMESTAMPTZ,
} pg_kind;

#define PG_UNLIMITED INT32_MAX

typedef struct {
    pg_kind kind;
    int32_t length; /* of text, in characters */
    int32_t scale;  /* digits after the point, of exact numbers and of seconds */
    bool padded;    /* character(n), to which trailing spaces mean nothing */
    bool loose;     /* holds different texts equal */
} pg_type;

/* From the name of a built-in type and a column's type modifier. */
pg_type pg_type_of(const char *name, int32_t modifier);

typedef struct {
    weir_type from;
    pg_type to;
    bool is_key;
    const weir_zone *zone; /* between wall clocks and instants */
} pg_conversion;

typedef enum {
    PG_IMPOSSIBLE,
    PG_EXACT,   /* each value arrives as it is, or is refused */
    PG_ROUNDED, /* some values lose digits, and it is not known which */
} pg_fit;

pg_fit pg_conversion_fit(const pg_conversion *conversion);
/* Whether the column may hold two keys equal that Weir tells apart. */
bool pg_conversion_merges_keys(const pg_conversion *conversion);
/* Why the first of these values that cannot be written cannot be, as a phrase; NULL if all can. */
const char *pg_conversion_refusal(const pg_conversion *conversion, const weir_column *column, const uint32_t *rows,
                                  uint32_t count);

#endif
