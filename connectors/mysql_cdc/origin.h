/* Where an attempt begins: the enumerator's state for a new job, or the one that a checkpoint holds. */
#ifndef CONNECTORS_MYSQL_CDC_ORIGIN_H
#define CONNECTORS_MYSQL_CDC_ORIGIN_H

#include "connectors/mysql_cdc/inspect.h"
#include "connectors/mysql_cdc/work.h"

/* The present place in the log, with the definitions there. The state must be freed even if these fail. */
weir_status cdc_origin_present(mysql_client *client, const cdc_scope *scope, cdc_work *state, cdc_table_size *size,
                               weir_error *err);
weir_status cdc_origin_new(mysql_client *client, const cdc_scope *scope, cdc_work *state, cdc_table_size *size,
                           weir_error *err);
/* Refuses a state or a log split that does not fit the options and the declared key. If the options say so, it drops
 * the tables that no longer match, and adds new ones to the snapshot. */
weir_status cdc_origin_refit(mysql_client *client, const cdc_scope *scope, cdc_work *saved, cdc_table_size *size,
                             weir_error *err);

#endif
