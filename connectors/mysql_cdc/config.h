/* The connector's options, and what they come to. */
#ifndef CONNECTORS_MYSQL_CDC_CONFIG_H
#define CONNECTORS_MYSQL_CDC_CONFIG_H

#include "connectors/mysql/endpoint.h"
#include "weir/context.h"

/* Borrows from the context's options. */
typedef struct {
    mysql_endpoint endpoint;
    const char *database_pattern, *table_pattern;
    const weir_zone *zone;
    uint32_t first_server_id, last_server_id;
    uint32_t chunk_rows; /* 0: to be chosen by the width of the rows */
    bool takes_snapshot, follows_log;
} cdc_config;

extern const weir_option cdc_options[];

/* Refuses what cannot be honoured. With warn, also says which properties are ignored. */
weir_status cdc_config_read(const weir_context *context, bool warn, cdc_config *config, weir_error *err);

#endif
