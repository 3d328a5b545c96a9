/* XA transactions between their two phases. The log has their rows at the first, which may yet be rolled back, so they
 * wait in a buffer that is part of every checkpoint. Each is known by the hash of its id as XA COMMIT spells it. */
#ifndef CONNECTORS_MYSQL_CDC_PREPARED_H
#define CONNECTORS_MYSQL_CDC_PREPARED_H

#include "connectors/mysql_cdc/hold.h"

/* Takes the body of the event that ends the first phase, and empties the hold. */
weir_status binlog_prepared_add(weir_buffer *prepared, weir_bytes event, binlog_hold *hold, weir_error *err);
/* Copies a transaction's events to the hold. */
weir_status binlog_prepared_load(const weir_buffer *prepared, uint64_t id, binlog_hold *hold, bool *found,
                                 weir_error *err);
void binlog_prepared_remove(weir_buffer *prepared, uint64_t id);

#endif
