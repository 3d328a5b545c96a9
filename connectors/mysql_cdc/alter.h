/* Reads ALTER TABLE, and makes the definition that it leads to. */
#ifndef CONNECTORS_MYSQL_CDC_ALTER_H
#define CONNECTORS_MYSQL_CDC_ALTER_H

#include "connectors/mysql_cdc/definition.h"

/* One clause about a column. */
typedef struct {
    const char *old_name; /* NULL for ADD */
    ddl_column column;    /* has no name for DROP, and no type for RENAME COLUMN */
    bool is_optional;     /* IF EXISTS, or IF NOT EXISTS */
} alter_change;

typedef struct {
    alter_change *changes;
    uint32_t change_count;
    ddl_names dropped_indexes, renamed_indexes; /* the latter in pairs of old and new */
    ddl_names primary_key;                      /* that it adds */
    const char *charset;                        /* the table's new default, or NULL */
    bool converts;                              /* all text to that */
    bool changes_rows;                          /* drops or exchanges a partition, or the like */
    bool is_unclear;                            /* a clause is not understood */
    sql_tokens new_name, other_table;           /* at those names; of kind END if there is none */
} alter_statement;

/* The tokens stand after the table's name. */
alter_statement alter_parse(sql_tokens tokens, arena *memory);
/* Whether rows may be logged otherwise after it. */
bool alter_restructures(const alter_statement *alter);
/* False if the statement does not fit the table. *lost gets the columns whose values do not stay under their names. */
bool alter_apply(const alter_statement *alter, const mysql_table *table, arena *memory, mysql_table *altered,
                 ddl_names *lost);

#endif
