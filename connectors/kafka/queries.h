/* Questions to the brokers: which partitions there are, and where their offsets stand. */
#ifndef CONNECTORS_KAFKA_QUERIES_H
#define CONNECTORS_KAFKA_QUERIES_H

#include "connectors/kafka/client.h"
#include "connectors/kafka/splits.h"
#include "connectors/kafka/topics.h"

/* Appends the partitions that `splits` lacks, with no offsets yet. *missing is a named topic that does not exist, or
 * NULL. */
weir_status kafka_find_partitions(kafka_client *c, const kafka_topics *topics, kafka_splits *splits,
                                  const char **missing, weir_error *err);

/* Asks once. False if there is no answer. */
bool kafka_topic_is_missing(kafka_client *c, rd_kafka_topic_t *topic);

/* Besides a time in milliseconds, what kafka_find_offsets can look for. */
enum {
    KAFKA_EARLIEST = RD_KAFKA_OFFSET_BEGINNING,
    KAFKA_LATEST = RD_KAFKA_OFFSET_END,
    KAFKA_COMMITTED = RD_KAFKA_OFFSET_STORED
};

/* Writes an offset for each split. It is negative if the group has none, or no message is as late as that time. */
weir_status kafka_find_offsets(kafka_client *c, int64_t wanted, const kafka_split *splits, uint32_t count,
                               int64_t *offsets, weir_error *err);

#endif
