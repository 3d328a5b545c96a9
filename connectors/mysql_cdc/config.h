/* The connector's options, and what they come to. */
#ifndef CONNECTORS_MYSQL_CDC_CONFIG_H
#define CONNECTORS_MYSQL_CDC_CONFIG_H

#include "connectors/mysql/endpoint.h"
#include "weir/context.h"

#define CDC_IGNORE_REMOVALS "scan.ignore-truncate-and-drop"
#define CDC_CHUNK_COLUMN "scan.incremental.snapshot.chunk.key-column"

/* Those after CDC_START_LATEST lie in the past. */
typedef enum {
    CDC_START_SNAPSHOT,
    CDC_START_LATEST,
    CDC_START_EARLIEST,
    CDC_START_TIME,
    CDC_START_OFFSET,
    CDC_START_GTIDS
} cdc_start;

/* Borrows from the context's options, and must not move. */
typedef struct {
    mysql_endpoint endpoint;
    const char *database_pattern, *table_pattern;
    const weir_zone *zone;
    weir_timestamp zero_date_substitute;
    uint32_t first_server_id, last_server_id;
    uint32_t chunk_rows;      /* 0: to be chosen by the width of the rows */
    uint64_t rows_per_second; /* 0: no limit */
    const char *chunk_column; /* or NULL */
    cdc_start start;
    const char *start_file, *start_gtids;
    uint64_t start_offset;
    int64_t start_ms, skip_events, skip_rows;
    bool follows_log, adds_tables, appends_only, ignores_removals;
    bool skips_inserts, skips_updates, skips_deletes;
} cdc_config;

extern const weir_option cdc_options[];

/* Refuses what cannot be honoured. With warn, also says which properties are ignored. */
weir_status cdc_config_read(const weir_context *context, bool warn, cdc_config *config, weir_error *err);

#endif
