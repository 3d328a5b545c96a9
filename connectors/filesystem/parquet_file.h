/* A file as Parquet's input. */
#ifndef CONNECTORS_FILESYSTEM_PARQUET_FILE_H
#define CONNECTORS_FILESYSTEM_PARQUET_FILE_H

#include "connectors/files/file_system.h"
#include "connectors/parquet/parquet.h"

typedef struct {
    file_system *fs;
    const char *location;
} parquet_file;

static inline weir_status parquet_file_read(void *owner, uint64_t offset, size_t size, weir_buffer *out,
                                            weir_error *err) {
    const parquet_file *file = owner;
    return fs_read(file->fs, file->location, offset, size, out, err);
}

static inline parquet_input parquet_file_input(parquet_file *file, uint64_t size) {
    return (parquet_input){parquet_file_read, file, size, PARQUET_MAX_PART_BYTES};
}

#endif
