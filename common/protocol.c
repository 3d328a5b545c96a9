#include "common/protocol.h"

#define MAGIC "weir"

/* Every version starts with the magic and its number, so that any two can tell that they differ. */
void protocol_encode(const message *m, uint64_t sequence, weir_buffer *header) {
    pack_text(header, MAGIC);
    pack_uint(header, PROTOCOL_VERSION);
    pack_uint(header, sequence);
    pack_uint(header, m->type);
    pack_uint(header, m->epoch);
    pack_text(header, m->job.text);
    pack_uint(header, m->attempt);
    pack_uint(header, m->node);
    pack_uint(header, m->subtask);
    pack_uint(header, m->channel);
    pack_uint(header, m->number);
    pack_bytes(header, m->body);
}

protocol_verdict protocol_decode(weir_bytes header, message *m, uint64_t *sequence) {
    unpacker in = {.input = header};
    bool ours = weir_bytes_equal(unpack_bytes(&in), weir_bytes_of(MAGIC));
    uint64_t version = unpack_uint(&in);
    if (!ours || in.failed) return PROTOCOL_GARBAGE;
    if (version != PROTOCOL_VERSION) return PROTOCOL_OTHER_VERSION;
    *sequence = unpack_uint(&in);
    *m = (message){.type = unpack_below(&in, MESSAGE_TYPES)};
    m->epoch = unpack_uint(&in);
    m->job = unpack_id(&in);
    m->attempt = unpack_u32(&in);
    m->node = unpack_u32(&in);
    m->subtask = unpack_u32(&in);
    m->channel = unpack_u32(&in);
    m->number = unpack_uint(&in);
    m->body = unpack_bytes(&in);
    return unpack_done(&in) ? PROTOCOL_GOOD : PROTOCOL_GARBAGE;
}
