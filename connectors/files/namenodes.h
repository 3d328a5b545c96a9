/* From a location on HDFS to the web addresses of its namenodes. */
#ifndef CONNECTORS_FILES_NAMENODES_H
#define CONNECTORS_FILES_NAMENODES_H

#include "common/arena.h"
#include "weir/options.h"

typedef struct {
    const char **urls; /* http://host:port */
    uint32_t count;
    const char *path;
} namenodes;

weir_status namenodes_find(const weir_options *conf, const char *location, arena *memory, namenodes *out,
                           weir_error *err);

#endif
