/* A condition that a query puts on a source's rows, in a form that is simple to hand to another system.
 *
 * The engine filters the rows itself, so a source may take any part of the tree to be true, and emit too many. It must
 * never leave out a row that passes. There is no NOT, and a comparison with NULL does not pass. */
#ifndef WEIR_FILTER_H
#define WEIR_FILTER_H

#include "weir/types.h"

/* The numbers are stored in job records: add at the end, and take a kind that you do not know to be true. */
typedef enum {
    WEIR_FILTER_AND,
    WEIR_FILTER_OR,
    WEIR_FILTER_IS_NULL,
    WEIR_FILTER_IS_NOT_NULL,
    WEIR_FILTER_IN, /* equal to one of the values */
    WEIR_FILTER_NOT_IN,
    WEIR_FILTER_LESS, /* than the one value. Text compares by code point, with no padding. */
    WEIR_FILTER_AT_MOST,
    WEIR_FILTER_GREATER,
    WEIR_FILTER_AT_LEAST,
    WEIR_FILTER_LIKE, /* the one value, in which % and _ are wildcards and nothing escapes */
    WEIR_FILTER_KINDS,
} weir_filter_kind;

typedef struct weir_filter {
    weir_filter_kind kind;
    uint32_t count;                         /* of parts or of values */
    const struct weir_filter *const *parts; /* of AND and OR */
    uint32_t column;                        /* in the table's `rows` */
    /* As weir_format_value writes them, with TIMESTAMP_LTZ in UTC. They are of the column's kind of type, but may have
     * more digits. None is NULL, binary or floating-point. */
    const weir_bytes *values;
} weir_filter;

#endif
