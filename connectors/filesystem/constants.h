/* The columns that have one value throughout a file: its metadata, and the partition that its folders name. */
#ifndef CONNECTORS_FILESYSTEM_CONSTANTS_H
#define CONNECTORS_FILESYSTEM_CONSTANTS_H

#include <sys/stat.h>

#include "connectors/filesystem/filesystem.h"

typedef struct {
    uint32_t column; /* of the table's rows */
    weir_bytes value;
} file_constant;

/* False, with the decoder's fault set, if the path does not give them. */
bool file_constants(const weir_table *table, const char *path, const struct stat *facts, format_codec *d, arena *memory,
                    file_constant **out, uint32_t *count);

#endif
