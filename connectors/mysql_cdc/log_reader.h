/* Follows the log for the log split. */
#ifndef CONNECTORS_MYSQL_CDC_LOG_READER_H
#define CONNECTORS_MYSQL_CDC_LOG_READER_H

#include "connectors/mysql_cdc/output.h"
#include "connectors/mysql_cdc/work.h"

typedef struct cdc_log_reader cdc_log_reader;

/* Takes over the split. */
cdc_log_reader *cdc_log_reader_new(cdc_output *output, cdc_work *split);
void cdc_log_reader_free(cdc_log_reader *reader); /* takes NULL */
weir_status cdc_log_reader_poll(cdc_log_reader *reader, weir_poll *result, weir_error *err);
/* The split, as it stands between polls. */
const cdc_work *cdc_log_reader_split(const cdc_log_reader *reader);

#endif
