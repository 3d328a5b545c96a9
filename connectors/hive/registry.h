/* A Hive table as the file sink and source see it: hive_registry, and what the connector's own calls need of it. */
#ifndef CONNECTORS_HIVE_REGISTRY_H
#define CONNECTORS_HIVE_REGISTRY_H

#include "connectors/filesystem/table.h"

#define HIVE_STREAMS "streaming-source.enable"
#define HIVE_MONITOR "streaming-source.monitor-interval"

/* Sets the table's format and the like from its options, which the catalog made of what the metastore held. */
weir_status hive_describe(file_table *t, weir_error *err);
/* What the registry will find as the table's address. */
void hive_pack_address(weir_buffer *out, const weir_table *table, bool writes);
/* After file_table_open has failed: whether that was because the metastore has no such table as was planned. */
bool hive_is_unlike_plan(const file_table *t);

#endif
