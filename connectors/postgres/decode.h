/* Values from the server's text forms, as a session with PG_DECODE_SETTINGS prints them. */
#ifndef CONNECTORS_POSTGRES_DECODE_H
#define CONNECTORS_POSTGRES_DECODE_H

#include "connectors/postgres/types.h"

/* As rows of (name, value). */
#define PG_DECODE_SETTINGS \
    "('DateStyle', 'ISO'), ('TimeZone', 'UTC'), ('extra_float_digits', '3'), ('bytea_output', 'hex')"

typedef struct pg_decoder pg_decoder;

/* Appends a value that is not NULL and returns NULL, or else returns a phrase that says what is wrong with it. A NUL
 * follows the text. */
typedef const char *pg_append(const pg_decoder *decoder, weir_bytes text, weir_column *out);

struct pg_decoder {
    stored_type from;
    weir_type to;
    const weir_zone *zone; /* between wall clocks and instants */
    weir_buffer *scratch;
    pg_append *append;
};

/* NULL if such values cannot become that type. */
pg_append *pg_decode_choose(stored_type from, weir_type to);
/* Takes a line of COPY apart in place. A field that is NULL has no data. False unless it has `count` fields. */
bool pg_split_line(char *line, size_t size, weir_bytes *fields, uint32_t count);

#endif
