/* The secret that a cluster's processes share. It is a CURVE key pair, which each of them uses as server and as client.
 */
#ifndef COMMON_CLUSTER_KEY_H
#define COMMON_CLUSTER_KEY_H

#include "weir/memory.h"

#define CLUSTER_KEY_BYTES 32

typedef struct {
    uint8_t secret[CLUSTER_KEY_BYTES], public[CLUSTER_KEY_BYTES];
} cluster_key;

/* Appends the text of a key file, with a new key. */
weir_status cluster_key_generate(weir_buffer *out, weir_error *err);
weir_status cluster_key_read(const char *path, cluster_key *out, weir_error *err);

#endif
