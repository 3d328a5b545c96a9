/* Where an attempt begins: the enumerator's state for a new job, or the one that a checkpoint holds. */
#ifndef CONNECTORS_MYSQL_CDC_ORIGIN_H
#define CONNECTORS_MYSQL_CDC_ORIGIN_H

#include "connectors/mysql_cdc/inspect.h"

/* The state must be freed even if these fail. */
weir_status cdc_origin_new(mysql_client *client, const cdc_config *config, cdc_work *state, cdc_table_size *size,
                           weir_error *err);
/* Refuses a state that does not fit the options and the declared key. */
weir_status cdc_origin_restore(mysql_client *client, const cdc_config *config, weir_bytes saved, cdc_work *state,
                               cdc_table_size *size, weir_error *err);

#endif
