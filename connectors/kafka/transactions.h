/* Exactly-once. librdkafka cannot take up a transaction that another process began, so none spans a checkpoint: the
 * checkpoint holds the messages, and once it is durable one short transaction writes them together with a marker.
 *
 * The marker is the checkpoint's number, committed as the offset of partition 0 of the first message's topic, in a
 * consumer group that has the writer's transactional id for its name. */
#ifndef CONNECTORS_KAFKA_TRANSACTIONS_H
#define CONNECTORS_KAFKA_TRANSACTIONS_H

#include "connectors/kafka/producer.h"
#include "weir/sink.h"

/* {0} may be closed. */
typedef struct {
    kafka_producer producer;
    char *id;
    bool is_open; /* a transaction has begun */
} kafka_transactor;

/* Shuts out the subtask's earlier writers, and settles what they have begun. Close it whether or not it succeeds. */
weir_status kafka_transactor_open(kafka_transactor *t, const weir_context *context, uint32_t subtask, bool has_slots,
                                  weir_error *err);
weir_status kafka_transactor_commit(kafka_transactor *t, const weir_committable *committable, weir_error *err);
void kafka_transactor_close(kafka_transactor *t);

/* The sink's recover_global: commits those whose marker is not there. */
weir_status kafka_recover(const weir_context *context, const weir_committable *committables, uint32_t count,
                          weir_error *err);

#endif
