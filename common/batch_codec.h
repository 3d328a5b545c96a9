/* A batch as parts: a msgpack header, the row kinds, and each column's buffers just as they lie in memory. */
#ifndef COMMON_BATCH_CODEC_H
#define COMMON_BATCH_CODEC_H

#include "common/pack.h"

uint32_t batch_part_count(weir_schema schema);
/* Fills batch_part_count() views of the batch's buffers. The first is of header, which this appends to. */
void batch_to_parts(const weir_batch *batch, weir_buffer *header, weir_bytes *parts);
/* Copies parts into an empty batch of the same schema. False if they do not form one. */
bool batch_from_parts(weir_batch *batch, const weir_bytes *parts, uint32_t count);

/* The same parts within one sequence, for plans and state. */
void pack_batch(weir_buffer *out, const weir_batch *batch);
void unpack_batch(unpacker *in, weir_batch *batch);
/* With its types, for rows that a changed script may come to read. Unpacking fails unless the batch's types hold the
 * values in the same form. */
void pack_typed_batch(weir_buffer *out, const weir_batch *batch);
void unpack_typed_batch(unpacker *in, weir_batch *batch);

#endif
