/* What the two phases of a reader share: its connection for queries, and the way from the server's rows to the engine.
 */
#ifndef CONNECTORS_MYSQL_CDC_OUTPUT_H
#define CONNECTORS_MYSQL_CDC_OUTPUT_H

#include "connectors/mysql/binding.h"
#include "connectors/mysql_cdc/config.h"
#include "weir/source.h"

typedef struct {
    const weir_context *context;
    weir_reader_host *host;
    cdc_config config;
    mysql_client client;
    mysql_binding binding;
    weir_batch batch;
} cdc_output;

/* These emit the batch when it is full. A change may lack either row, or both. */
weir_status cdc_output_row(cdc_output *output, const mysql_value *row, weir_row_kind kind, weir_error *err);
weir_status cdc_output_change(cdc_output *output, const mysql_value *before, const mysql_value *after, weir_error *err);
weir_status cdc_output_repair(cdc_output *output, const mysql_value *row, weir_error *err);
weir_status cdc_output_flush(cdc_output *output, weir_error *err);

#endif
