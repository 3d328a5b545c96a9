/* A split is one partition, and how far it has been read. */
#ifndef CONNECTORS_KAFKA_SPLITS_H
#define CONNECTORS_KAFKA_SPLITS_H

#include "common/pack.h"
#include "weir/context.h"

#define KAFKA_NO_END INT64_MAX

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t next, end; /* the first offset to read, and the first not to */
} kafka_split;

/* An array that WEIR_PUSH grows, with the topics in the arena. */
typedef struct {
    kafka_split *items;
    uint32_t count;
    arena memory;
} kafka_splits;

void kafka_split_pack(weir_buffer *out, const kafka_split *split);
weir_status kafka_split_unpack(weir_bytes bytes, arena *memory, kafka_split *out, weir_error *err);
/* The enumerator's state: its version, and then the splits that no reader has. */
void kafka_state_begin(weir_buffer *out);
void kafka_state_add(weir_buffer *out, const kafka_split *split);
weir_status kafka_state_unpack(weir_bytes state, kafka_splits *out, weir_error *err);
void kafka_splits_free(kafka_splits *splits);

#endif
