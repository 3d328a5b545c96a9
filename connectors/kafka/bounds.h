/* Where reading starts and ends: the options scan.startup.* and scan.bounded.*, as offsets. */
#ifndef CONNECTORS_KAFKA_BOUNDS_H
#define CONNECTORS_KAFKA_BOUNDS_H

#include "connectors/kafka/queries.h"

/* The table's consumer group, or NULL. */
const char *kafka_group(const weir_table *table);
bool kafka_is_bounded(const weir_table *table);
weir_status kafka_bounds_check(const weir_table *table, const kafka_topics *topics, weir_error *err);

/* is_first: the job starts with these splits. Those that appear later are read from their earliest offset. */
weir_status kafka_find_starts(kafka_client *c, bool is_first, kafka_split *splits, uint32_t count, weir_error *err);
/* For a bounded table: gives an end to each split that has none. */
weir_status kafka_find_ends(kafka_client *c, kafka_split *splits, uint32_t count, weir_error *err);

#endif
