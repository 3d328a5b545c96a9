/* Turns one value of a server's column into the type that the script declares for it. */
#ifndef CONNECTORS_MYSQL_CONVERT_H
#define CONNECTORS_MYSQL_CONVERT_H

#include "connectors/mysql/charset.h"
#include "connectors/mysql/value.h"

typedef struct mysql_conversion mysql_conversion;

/* Appends a value that is not NULL and returns NULL, or else returns a phrase that says what is wrong with it. */
typedef const char *mysql_append(const mysql_conversion *conversion, const mysql_value *value, weir_column *out);

struct mysql_conversion {
    const mysql_column *from;
    weir_type to;
    const mysql_charset *charset;   /* NULL for UTF-8 */
    const weir_zone *zone;          /* in which a TIMESTAMP becomes a wall clock */
    const mysql_endpoint *endpoint; /* says how zero dates and bytes read */
    weir_buffer *scratch;
    mysql_append *append;
};

extern const char mysql_unknown_label_fault[]; /* one of those phrases */

/* NULL if such values cannot become that type. */
mysql_append *mysql_convert_choose(const mysql_column *from, weir_type to);
/* Whether values that differ before the conversion differ after it, as those of a key must. */
bool mysql_convert_keeps_apart(const mysql_column *from, weir_type to);

#endif
