/* What precedes stored contents, and proves on reading what they are and that they are whole: msgpack kind, format
 * version and XXH3 checksum. */
#ifndef COMMON_SEAL_H
#define COMMON_SEAL_H

#include "weir/memory.h"

typedef struct {
    const char *name;
    uint32_t format; /* the one to write, and the newest that can be read */
} seal_kind;

typedef enum { SEAL_GOOD, SEAL_DAMAGED, SEAL_NEWER } seal_verdict;

void seal_make(weir_buffer *out, seal_kind kind, weir_bytes contents);
/* If it is good, leaves only the contents in the view. Otherwise fills err, about the file at `place`. */
seal_verdict seal_open(weir_bytes *file, seal_kind kind, const char *place, weir_error *err);

#endif
