/* Users' names and values inside SQL text. */
#ifndef CONNECTORS_MYSQL_QUOTE_H
#define CONNECTORS_MYSQL_QUOTE_H

#include "common/arena.h"

/* `name` */
char *mysql_quote_name(arena *memory, const char *name);
/* A utf8mb4 string, in a form that reads the same under every sql_mode. */
char *mysql_quote_text(arena *memory, const char *text);
/* 'it\'s', for a session whose sql_mode lacks NO_BACKSLASH_ESCAPES. It takes half the room of the next. */
void mysql_quote_escaped(weir_buffer *out, weir_bytes value);
/* x'0aff' */
void mysql_quote_bytes(weir_buffer *out, weir_bytes value);

#endif
