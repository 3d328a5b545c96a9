/* Finds the tables of a scope on the server, and loads their definitions as they are now. */
#ifndef CONNECTORS_MYSQL_CDC_TABLES_H
#define CONNECTORS_MYSQL_CDC_TABLES_H

#include "connectors/mysql_cdc/roster.h"
#include "connectors/mysql_cdc/scope.h"

typedef struct {
    uint64_t rows, row_bytes; /* the server's estimates, which may be far off: of all rows, and of the widest table's */
} cdc_table_size;

/* Adds the captured tables and their shadows to an empty roster. Unless `definitions` is set, they get only names. */
weir_status cdc_tables_load(mysql_client *client, const cdc_scope *scope, bool definitions, cdc_roster *roster,
                            cdc_table_size *size, weir_error *err);
/* For the error when there is none. */
weir_status cdc_tables_fail_unmatched(mysql_client *client, const cdc_scope *scope, weir_error *err);
/* Asks the server for what a definition leaves open in the columns that are read: labels, and the database's charset.
 */
weir_status cdc_table_fill_gaps(mysql_client *client, const cdc_scope *scope, mysql_table *table, arena *memory,
                                weir_error *err);

#endif
