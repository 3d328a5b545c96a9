/* SQL types and schemas. */
#ifndef WEIR_TYPES_H
#define WEIR_TYPES_H

#include "weir/memory.h"

/* The numbers are stored in job records: add at the end. The comments give the form of a value in a column. */
typedef enum {
    WEIR_NULL,          /* the type of a bare NULL: one byte, never valid */
    WEIR_BOOLEAN,       /* int8_t, 0 or 1 */
    WEIR_TINYINT,       /* int8_t */
    WEIR_SMALLINT,      /* int16_t */
    WEIR_INT,           /* int32_t */
    WEIR_BIGINT,        /* int64_t */
    WEIR_FLOAT,         /* float */
    WEIR_DOUBLE,        /* double */
    WEIR_DECIMAL,       /* weir_decimal: the value times 10^scale */
    WEIR_CHAR,          /* valid UTF-8 */
    WEIR_VARCHAR,       /* valid UTF-8; STRING is VARCHAR(WEIR_MAX_LENGTH) */
    WEIR_BINARY,        /* bytes */
    WEIR_VARBINARY,     /* bytes; BYTES is VARBINARY(WEIR_MAX_LENGTH) */
    WEIR_DATE,          /* int32_t days since 1970-01-01, proleptic Gregorian, years 0000 to 9999 */
    WEIR_TIME,          /* int64_t nanoseconds since midnight */
    WEIR_TIMESTAMP,     /* weir_timestamp: a wall clock, counted as if it were UTC */
    WEIR_TIMESTAMP_LTZ, /* weir_timestamp: an instant */
    WEIR_ARRAY,         /* items, as in weir/value.h: the elements. Its one child is their type. */
    WEIR_MAP,           /* items: each key, and then its value. Those are its two children. */
    WEIR_ROW,           /* items: one for each child */
    WEIR_MONTHS,        /* int32_t. This and the next are intervals, which no table has. */
    WEIR_MILLISECONDS,  /* int64_t */
} weir_type_id;

#define WEIR_MAX_LENGTH INT32_MAX
#define WEIR_MAX_PRECISION 38
#define WEIR_MAX_TYPE_DEPTH 64 /* nested types within one another */

__extension__ typedef __int128 weir_decimal;

/* Nine digits over ten thousand years need more than 64 bits. nanos is in [0, 10^9), also before 1970. */
typedef struct {
    int64_t seconds, nanos;
} weir_timestamp;

typedef struct {
    weir_type_id id;
    bool not_null;
    int32_t precision; /* DECIMAL: digits; text and binary: length; times: digits of the fraction */
    int32_t scale;
    const struct weir_field *children; /* of a nested type */
    uint32_t child_count;
} weir_type;

typedef struct weir_field {
    const char *name;
    weir_type type;
    const char *metadata; /* in a source's table, the key of a METADATA column; NULL for any other */
} weir_field;

/* A view: whoever made the fields owns them. */
typedef struct {
    const weir_field *fields;
    uint32_t count;
} weir_schema;

typedef struct {
    char text[64];
} weir_type_text;

typedef enum {
    WEIR_TYPE_BRIEF,     /* as a result's header has it, with no NOT NULL */
    WEIR_TYPE_DECLARED,  /* with NOT NULL */
    WEIR_TYPE_CANONICAL, /* as Flink's catalogs store it: STRING is VARCHAR(2147483647) */
} weir_type_style;

void weir_type_format(weir_buffer *out, weir_type type, weir_type_style style);
/* The brief form, cut to fit, for messages: printf("%s", weir_type_name(type).text). */
weir_type_text weir_type_name(weir_type type);
/* Bytes per value, or 0 for text, binary and nested types. */
uint32_t weir_type_width(weir_type type);
/* The index of the field with exactly this name, or -1. */
int32_t weir_schema_find(weir_schema schema, const char *name);

static inline bool weir_type_is_integer(weir_type type) {
    return type.id >= WEIR_TINYINT && type.id <= WEIR_BIGINT;
}

static inline bool weir_type_is_numeric(weir_type type) {
    return type.id >= WEIR_TINYINT && type.id <= WEIR_DECIMAL;
}

static inline bool weir_type_is_real(weir_type type) {
    return type.id == WEIR_FLOAT || type.id == WEIR_DOUBLE;
}

static inline bool weir_type_is_text(weir_type type) {
    return type.id == WEIR_CHAR || type.id == WEIR_VARCHAR;
}

static inline bool weir_type_is_binary(weir_type type) {
    return type.id == WEIR_BINARY || type.id == WEIR_VARBINARY;
}

static inline bool weir_type_has_length(weir_type type) {
    return weir_type_is_text(type) || weir_type_is_binary(type);
}

static inline bool weir_type_is_nested(weir_type type) {
    return type.id >= WEIR_ARRAY && type.id <= WEIR_ROW;
}

static inline bool weir_type_is_interval(weir_type type) {
    return type.id == WEIR_MONTHS || type.id == WEIR_MILLISECONDS;
}

static inline bool weir_type_is_timestamp(weir_type type) {
    return type.id == WEIR_TIMESTAMP || type.id == WEIR_TIMESTAMP_LTZ;
}

#endif
