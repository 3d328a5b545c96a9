/* Files that are replaced atomically and durably, and that prove on reading what they are and that they are whole:
 * msgpack kind, format version and XXH3 checksum, then the contents. Only their owner may read them. */
#ifndef JOBMANAGER_SEALED_FILE_H
#define JOBMANAGER_SEALED_FILE_H

#include "weir/memory.h"

typedef struct {
    const char *name; /* stored in the file, and used in errors */
    uint32_t format;  /* the one to write, and the newest that can be read */
} sealed_kind;

weir_status sealed_file_write(const char *folder, const char *name, sealed_kind kind, weir_bytes contents,
                              weir_error *err);
/* Fills an empty buffer. */
weir_status sealed_file_read(const char *folder, const char *name, sealed_kind kind, weir_buffer *contents,
                             weir_error *err);
/* Makes a private folder, if it is missing, and makes its entry in its parent durable. */
weir_status sealed_folder_make(const char *path, weir_error *err);

#endif
