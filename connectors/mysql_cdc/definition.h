/* Reads the definitions of columns and tables in DDL, as far as they decide how rows are logged. */
#ifndef CONNECTORS_MYSQL_CDC_DEFINITION_H
#define CONNECTORS_MYSQL_CDC_DEFINITION_H

#include "connectors/mysql/table.h"
#include "connectors/mysql_cdc/tokens.h"

typedef struct {
    const char *name;
    const char *type, *details; /* as information_schema would have them: "int" and "(5) unsigned" */
    const char *charset;        /* NULL for the table's */
    bool is_primary, is_generated, goes_first;
    const char *after; /* or NULL */
} ddl_column;

typedef struct {
    const char **names;
    uint32_t count;
} ddl_names;

/* Each of these takes an item of a list, up to its end. A type that is not understood is one that cannot be read. */
bool ddl_take_column(sql_tokens *tokens, arena *memory, ddl_column *column);
/* Sets *key if the item is a primary key. */
void ddl_take_constraint(sql_tokens *tokens, arena *memory, ddl_names *key);
/* Takes CHARACTER SET x or COLLATE x if one stands here. *charset is set if that names one, and is empty for DEFAULT.
 */
bool ddl_take_charset(sql_tokens *tokens, arena *memory, const char **charset);

/* Whether the tokens stand at an item of a table's definition that is not a column. */
bool ddl_at_constraint(const sql_tokens *tokens);
mysql_column ddl_make_column(const ddl_column *column, const char *table_charset, arena *memory);
/* Leaves the table without a key if it lacks one of the columns. */
void ddl_set_key(mysql_table *table, const char *index, ddl_names key, arena *memory);
/* Takes what follows the name in CREATE TABLE. If that is not understood, the table gets no columns. */
void ddl_take_table(sql_tokens *tokens, arena *memory, mysql_table *table);

#endif
