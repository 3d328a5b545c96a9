/* Checks that a server can show all changes to the captured tables. */
#ifndef CONNECTORS_MYSQL_CDC_INSPECT_H
#define CONNECTORS_MYSQL_CDC_INSPECT_H

#include "connectors/mysql_cdc/tables.h"

/* Connects, checks the server, and loads the tables as cdc_tables_load does. */
weir_status cdc_inspect(mysql_client *client, const cdc_scope *scope, bool definitions, cdc_roster *roster,
                        cdc_table_size *size, weir_error *err);

#endif
