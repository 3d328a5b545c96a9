/* Which ALTER TABLE statements leave a table's definition good for reading its rows. */
#ifndef CONNECTORS_MYSQL_CDC_ALTER_H
#define CONNECTORS_MYSQL_CDC_ALTER_H

#include "connectors/mysql/table.h"
#include "connectors/mysql_cdc/tokens.h"

/* The tokens stand after the table's name. True only if every clause is known to keep the rows, the key, and the
 * places and types of the columns. */
bool alter_is_harmless(sql_tokens tokens, const mysql_table *table);
/* Takes [IF EXISTS] and an index's name, and returns whether that may be the table's key. */
bool alter_take_key_name(sql_tokens *tokens, const mysql_table *table);

#endif
