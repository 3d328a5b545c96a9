/* What the files of the filesystem connector share. */
#ifndef CONNECTORS_FILESYSTEM_FILESYSTEM_H
#define CONNECTORS_FILESYSTEM_FILESYSTEM_H

#include "common/pack.h"
#include "connectors/formats/format.h"
#include "weir/source.h"

/* The rest of one file. */
typedef struct {
    const char *path; /* below the table's own, with a slash first; empty if that is a file */
    uint64_t offset, lines_before;
} file_split;

void file_split_pack(weir_buffer *out, file_split split);
weir_status file_split_unpack(weir_bytes bytes, arena *memory, file_split *out, weir_error *err);

/* The table's path, as the client made it absolute. */
const char *filesystem_root(const weir_table *table, arena *memory);
/* The paths of the files to read, as splits have them, in order. */
weir_status filesystem_list(const weir_table *table, arena *memory, const char ***paths, uint32_t *count,
                            weir_error *err);
/* Close the decoder whether or not this succeeds. */
weir_status filesystem_open_format(const weir_context *context, arena *memory, format_codec *d, weir_error *err);
bool filesystem_is_partition(const weir_table *table, uint32_t column);

extern const weir_enumerator filesystem_enumerator;
extern const weir_reader filesystem_reader;

#endif
