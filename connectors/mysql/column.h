/* A column of a table on the server. */
#ifndef CONNECTORS_MYSQL_COLUMN_H
#define CONNECTORS_MYSQL_COLUMN_H

#include <mysql.h>

#include "common/arena.h"

/* The comments say how a mysql_value holds each. */
typedef enum {
    MYSQL_KIND_OTHER,     /* a type that cannot be read */
    MYSQL_KIND_INTEGER,   /* integer; an unsigned value keeps its bits */
    MYSQL_KIND_BIT,       /* integer */
    MYSQL_KIND_YEAR,      /* integer */
    MYSQL_KIND_ENUM,      /* integer: the label's number from 1, or 0 for the empty text of a refused value */
    MYSQL_KIND_SET,       /* integer: a bit for each label */
    MYSQL_KIND_DATE,      /* integer: see mysql_datetime_pack */
    MYSQL_KIND_DATETIME,  /* integer: see mysql_datetime_pack */
    MYSQL_KIND_TIME,      /* integer: microseconds, of either sign */
    MYSQL_KIND_TIMESTAMP, /* integer: microseconds since 1970, where 0 is the zero date */
    MYSQL_KIND_REAL,      /* real */
    MYSQL_KIND_DECIMAL,   /* bytes: plain notation at full scale, with no needless leading zeros */
    MYSQL_KIND_TEXT,      /* bytes, in the column's character set */
    MYSQL_KIND_BINARY,    /* bytes */
} mysql_kind;

/* Text or bytes with a structure, which the log holds in a form of its own. */
typedef enum {
    MYSQL_FORM_PLAIN,
    MYSQL_FORM_JSON,
    MYSQL_FORM_GEOMETRY,
    MYSQL_FORM_UUID,
    MYSQL_FORM_INET4,
    MYSQL_FORM_INET6,
} mysql_form;

/* In place of a label that the server has not shown. It is not UTF-8. */
#define MYSQL_UNKNOWN_LABEL "\xff"

typedef struct {
    /* As information_schema has them. The last two are empty for a column that holds no text. */
    const char *name, *type, *charset, *collation;
    bool not_null, generated, auto_increments; /* not stored in checkpoints */

    /* What mysql_column_describe makes of those. */
    mysql_kind kind;
    mysql_form form;
    enum enum_field_types storage; /* the type that the binlog gives */
    uint32_t length, scale;        /* the numbers in the type's brackets: for a time, length is its fraction's digits */
    bool is_unsigned, zerofill;
    weir_bytes *labels; /* of an ENUM or SET, in UTF-8 */
    uint32_t label_count;
    const char *sql; /* an expression for the value in its kind's form */
} mysql_column;

void mysql_column_describe(mysql_column *column, arena *memory);

static inline bool mysql_kind_has_bytes(mysql_kind kind) {
    return kind >= MYSQL_KIND_DECIMAL;
}

#endif
