/* What each column of a datagen table holds, from the options fields.COLUMN.*. */
#ifndef CONNECTORS_DATAGEN_FIELDS_H
#define CONNECTORS_DATAGEN_FIELDS_H

#include "weir/context.h"

/* The row count of a table that does not end. */
#define DATAGEN_ENDLESS ((uint64_t)INT64_MAX)

typedef struct {
    weir_type type;
    bool sequence;
    int64_t start, end;        /* of a sequence */
    weir_decimal min, max;     /* integers and DECIMAL, at the type's scale */
    double real_min, real_max; /* FLOAT and DOUBLE */
    size_t length;             /* text and binary */
    bool variable_length;
    int64_t max_past_ms;
    double null_rate;
} datagen_field;

typedef struct {
    datagen_field *fields; /* one for each declared column; release with free() */
    uint64_t row_count;    /* number-of-rows or the shortest sequence, whichever is less */
    bool bounded;
} datagen_spec;

/* On failure there is nothing to release. */
weir_status datagen_spec_read(const weir_table *table, datagen_spec *out, weir_error *err);

#endif
