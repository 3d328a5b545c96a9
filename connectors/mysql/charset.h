/* Text in a column's character set, as UTF-8. The mapping is the server's own, so a value reads as a SELECT shows it.
 */
#ifndef CONNECTORS_MYSQL_CHARSET_H
#define CONNECTORS_MYSQL_CHARSET_H

#include "connectors/mysql/client.h"

/* Lasts as long as the process, and serves all its threads. */
typedef struct mysql_charset mysql_charset;

bool mysql_charset_is_utf8(const char *name);
/* For a set other than UTF-8. The client must be connected. */
weir_status mysql_charset_load(mysql_client *client, const char *name, const mysql_charset **charset, weir_error *err);
/* Appends the text, or returns false if Unicode lacks one of its characters. */
bool mysql_charset_decode(const mysql_charset *charset, weir_bytes text, weir_buffer *out);

#endif
