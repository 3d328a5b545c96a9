/* The encoding of messages and stored state: a flat sequence of msgpack scalars, read in the order written.
 * A list is its count and then its elements. With no containers there is no nesting, and no allocation on a peer's
 * word. */
#ifndef COMMON_PACK_H
#define COMMON_PACK_H

#include "common/arena.h"
#include "weir/batch.h"

void pack_uint(weir_buffer *out, uint64_t value); /* also for bool */
void pack_int(weir_buffer *out, int64_t value);
void pack_double(weir_buffer *out, double value);
void pack_bytes(weir_buffer *out, weir_bytes value);
void pack_text(weir_buffer *out, const char *value);
void pack_type(weir_buffer *out, weir_type type);
void pack_schema(weir_buffer *out, weir_schema schema);
void pack_key(weir_buffer *out, weir_key key);
void pack_error(weir_buffer *out, const weir_error *err);

/* Start with {.input = bytes}. After the first mismatch `failed` stays set and every read gives zero or empty, so
 * check once, before acting on what was read. */
typedef struct {
    weir_bytes input;
    size_t offset;
    bool failed;
} unpacker;

uint64_t unpack_uint(unpacker *in);
uint32_t unpack_below(unpacker *in, uint32_t limit); /* fails unless the value is less than limit */
uint32_t unpack_u32(unpacker *in);
uint32_t unpack_count(unpacker *in); /* fails if the input is too short to hold that many elements */
bool unpack_bool(unpacker *in);
int64_t unpack_int(unpacker *in);
double unpack_double(unpacker *in);
weir_bytes unpack_bytes(unpacker *in); /* a view of the input; reads text too */
weir_bytes unpack_copy(unpacker *in, arena *memory);
char *unpack_text(unpacker *in, arena *memory);
void unpack_text_into(unpacker *in, char *text, size_t capacity);
weir_type unpack_type(unpacker *in, arena *memory);
weir_schema unpack_schema(unpacker *in, arena *memory);
weir_key unpack_key(unpacker *in, arena *memory, uint32_t column_count);
void unpack_error(unpacker *in, weir_error *err);
/* Whether every read succeeded and nothing is left. */
bool unpack_done(const unpacker *in);

#endif
