/* A consistent view of the table: a transaction whose rows are exactly those at one position of the log. */
#ifndef CONNECTORS_MYSQL_CDC_VIEW_H
#define CONNECTORS_MYSQL_CDC_VIEW_H

#include "connectors/mysql_cdc/work.h"

/* Fails if the table no longer fits the work's definition. It cannot be altered while the view is open. */
weir_status cdc_view_open(mysql_client *client, const cdc_work *work, binlog_position *position, weir_error *err);
weir_status cdc_view_close(mysql_client *client, weir_error *err);

#endif
