#include "connectors/kafka/message.h"

#include "connectors/kafka/topics.h"
#include "weir/context.h"

enum { COMMITTABLE_VERSION = 1 };
enum { HAS_KEY = 1, HAS_VALUE = 2, ALL_PARTS = 3 };

void kafka_committable_add(weir_buffer *committable, const kafka_message *message) {
    if (!committable->size) {
        pack_uint(committable, COMMITTABLE_VERSION);
        pack_int(committable, weir_wall_clock_ms());
    }
    pack_bytes(committable, message->topic);
    pack_uint(committable, (message->key.data ? HAS_KEY : 0) | (message->value.data ? HAS_VALUE : 0));
    if (message->key.data) pack_bytes(committable, message->key);
    if (message->value.data) pack_bytes(committable, message->value);
    pack_bytes(committable, message->headers);
    pack_int(committable, message->time_ms);
    pack_uint(committable, message->slot);
}

/* Empty is not null. */
static weir_bytes take_part(unpacker *in) {
    weir_bytes part = unpack_bytes(in);
    return part.size ? part : weir_bytes_of("");
}

bool kafka_committable_next(unpacker *in, kafka_message *out) {
    if (unpack_done(in)) return false;
    out->topic = unpack_bytes(in);
    uint32_t parts = unpack_below(in, ALL_PARTS + 1);
    out->key = parts & HAS_KEY ? take_part(in) : WEIR_NO_VALUE;
    out->value = parts & HAS_VALUE ? take_part(in) : WEIR_NO_VALUE;
    out->headers = unpack_bytes(in);
    out->time_ms = unpack_int(in);
    out->slot = unpack_u32(in);
    in->failed |= !out->topic.size || out->topic.size > KAFKA_MAX_TOPIC_BYTES;
    return !in->failed;
}

bool kafka_committable_open(weir_bytes committable, unpacker *in, int64_t *made_ms) {
    *in = (unpacker){.input = committable};
    if (unpack_uint(in) != COMMITTABLE_VERSION) return false;
    *made_ms = unpack_int(in);
    unpacker rest = *in;
    size_t count = 0;
    for (kafka_message message; kafka_committable_next(&rest, &message);) count++;
    return count && !rest.failed;
}
