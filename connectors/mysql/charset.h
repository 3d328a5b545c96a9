/* Text in a column's character set, as UTF-8. The mapping is the server's own, so a value reads as a SELECT shows it.
 */
#ifndef CONNECTORS_MYSQL_CHARSET_H
#define CONNECTORS_MYSQL_CHARSET_H

#include "common/arena.h"
#include "connectors/mysql/client.h"

/* The most that a character of one or two bytes grows to. */
#define MYSQL_CHARSET_MAX_GROWTH 3

typedef struct {
    uint8_t size; /* 0: no such character */
    uint8_t utf8[MYSQL_CHARSET_MAX_GROWTH];
} mysql_character;

typedef struct {
    mysql_character singles[256];
    mysql_character *pairs; /* by first byte less 128, then second byte; NULL in a single-byte set */
} mysql_charset;

bool mysql_charset_is_utf8(const char *name);
/* *charset is NULL for a set whose characters are not all of one byte, or of one or two. */
weir_status mysql_charset_load(mysql_client *client, const char *name, arena *memory, const mysql_charset **charset,
                               weir_error *err);
/* Appends the text, or returns false if Unicode lacks one of its characters. */
bool mysql_charset_decode(const mysql_charset *charset, weir_bytes text, weir_buffer *out);

#endif
