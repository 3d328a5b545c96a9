/* 'database-name' and 'table-name' are regular expressions that match whole names in any letter case. */
#ifndef CONNECTORS_MYSQL_CDC_RESOLVE_H
#define CONNECTORS_MYSQL_CDC_RESOLVE_H

#include "connectors/mysql/table.h"
#include "connectors/mysql_cdc/config.h"

/* Names the one table that they match. An option that is a name as it stands, such as pay$roll, matches that too. */
weir_status cdc_resolve(mysql_client *client, const cdc_config *config, arena *memory, mysql_table *table,
                        weir_error *err);

#endif
