/* Whether a table's later definition carries on an earlier one, so that the rows passed on so far are still right. */
#ifndef CONNECTORS_MYSQL_CDC_SUCCESSION_H
#define CONNECTORS_MYSQL_CDC_SUCCESSION_H

#include "connectors/mysql/table.h"
#include "connectors/mysql_cdc/scope.h"

/* Gives `later` the key of `earlier`, by the names of its columns. Fails, naming the column, unless each that is read
 * or is in the key keeps its values. With may_narrow, the server has made sure that they all fit. */
weir_status cdc_succeed(const cdc_scope *scope, const mysql_table *earlier, mysql_table *later, bool may_narrow,
                        arena *memory, weir_error *err);
/* Fails if that column is read or is in the key. */
weir_status cdc_lose_column(const cdc_scope *scope, const mysql_table *table, const char *column, weir_error *err);
bool cdc_keys_have_same_columns(const mysql_table *a, const mysql_table *b);
/* Fails unless the keys of `later` can be compared with bounds that were cut under `planned`. */
weir_status cdc_check_key_order(const mysql_table *planned, const mysql_table *later, bool same_collation,
                                weir_error *err);

#endif
