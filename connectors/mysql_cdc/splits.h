/* Makes splits out of the enumerator's state. Each function appends one. */
#ifndef CONNECTORS_MYSQL_CDC_SPLITS_H
#define CONNECTORS_MYSQL_CDC_SPLITS_H

#include "connectors/mysql_cdc/work.h"

/* For the state's chunks with these rising indexes. */
void cdc_split_of_chunks(weir_buffer *out, const cdc_work *state, cdc_work_kind kind, const uint32_t *indexes,
                         uint32_t count);
/* All chunks must have been read. */
void cdc_split_of_log(weir_buffer *out, const cdc_work *state);

#endif
