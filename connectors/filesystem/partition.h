/* A partition's path, such as /day=2024-03-15/plant=a%2Fb, is its name too. That of a table without any is empty. */
#ifndef CONNECTORS_FILESYSTEM_PARTITION_H
#define CONNECTORS_FILESYSTEM_PARTITION_H

#include "connectors/filesystem/table.h"

static inline const weir_field *partition_field(const weir_table *table, uint32_t index) {
    return &table->schema.fields[table->partition_key.columns[index]];
}

/* A column's place in PARTITIONED BY, or -1. */
int partition_index(const weir_table *table, uint32_t column);
/* Appends the path for one value of each key. The error is a phrase about a column. */
weir_status partition_format(const file_table *t, const weir_bytes *values, weir_buffer *out, weir_error *err);
const char *partition_join(const file_table *t, arena *memory, const char *const *values);
/* For each key, the value in the last of the folders that is called key=value, or NULL. */
const char **partition_split(const file_table *t, arena *memory, const char *folders);

#endif
