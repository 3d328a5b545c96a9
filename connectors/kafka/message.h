/* A message on its way to Kafka, and its form in a committable. */
#ifndef CONNECTORS_KAFKA_MESSAGE_H
#define CONNECTORS_KAFKA_MESSAGE_H

#include "common/pack.h"
#include "weir/value.h"

/* A view. */
typedef struct {
    weir_bytes topic;
    weir_bytes key, value; /* each has no data if it is null */
    weir_bytes headers;    /* items: each name, and then its value */
    int64_t time_ms;       /* 0 for the time of sending */
    uint32_t slot;         /* 0 leaves the partition to the key. Otherwise it is slot - 1, modulo their number. */
} kafka_message;

void kafka_committable_add(weir_buffer *committable, const kafka_message *message);
/* Checks all of it, and leaves *in at the first message. False if it is not a committable of this version. */
bool kafka_committable_open(weir_bytes committable, unpacker *in, int64_t *made_ms);
bool kafka_committable_next(unpacker *in, kafka_message *out);

#endif
