/* Finds the table that the options name, and checks that the server can show all its changes. */
#ifndef CONNECTORS_MYSQL_CDC_INSPECT_H
#define CONNECTORS_MYSQL_CDC_INSPECT_H

#include "connectors/mysql_cdc/config.h"
#include "connectors/mysql_cdc/work.h"

typedef struct {
    uint64_t rows, row_bytes; /* the server's estimates, which may be far off */
} cdc_table_size;

/* Connects, and sets the work's log name and its table, still without columns. */
weir_status cdc_inspect(mysql_client *client, const cdc_config *config, cdc_work *work, cdc_table_size *size,
                        weir_error *err);
/* Goes on from there for a new job: loads the definition, and sets the mark to the present, once it has proved that the
 * log can be read from there. */
weir_status cdc_inspect_start(mysql_client *client, cdc_work *work, weir_error *err);

#endif
