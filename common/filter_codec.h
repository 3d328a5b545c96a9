/* A source's filter within a job's plan. */
#ifndef COMMON_FILTER_CODEC_H
#define COMMON_FILTER_CODEC_H

#include "common/pack.h"
#include "weir/filter.h"

/* The planner leaves deeper conditions to the engine. */
#define FILTER_MAX_DEPTH 32

/* Both also take and give NULL. */
void pack_filter(weir_buffer *out, const weir_filter *filter);
const weir_filter *unpack_filter(unpacker *in, arena *memory, uint32_t column_count);

#endif
