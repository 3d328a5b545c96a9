/* Memory for objects that die together, such as the nodes of one plan.
 * Ownership: the arena owns all it hands out; never free() a piece. One thread at a time. */
#ifndef COMMON_ARENA_H
#define COMMON_ARENA_H

#include "weir/memory.h"

/* {0} is a valid empty arena. */
typedef struct {
    struct arena_block *blocks;
} arena;

WEIR_NEVER_NULL void *arena_alloc(arena *a, size_t count, size_t size_bytes); /* zeroed */
/* A copy with a NUL after it, so it serves for text too. */
WEIR_NEVER_NULL void *arena_copy(arena *a, const void *data, size_t size_bytes);
WEIR_NEVER_NULL char *arena_strdup(arena *a, const char *text);
WEIR_NEVER_NULL char *arena_format(arena *a, const char *format, ...) WEIR_PRINTF(2, 3);
/* Moves a buffer's text into the arena, and leaves the buffer empty. */
WEIR_NEVER_NULL char *arena_take(arena *a, weir_buffer *text);
/* Text between two quotes, with each quote within it doubled. */
WEIR_NEVER_NULL char *arena_quote(arena *a, const char *text, char quote);
/* 0, 1, ... count - 1. */
WEIR_NEVER_NULL uint32_t *arena_indexes(arena *a, uint32_t count);
void arena_release(arena *a); /* frees everything; safe to repeat */

/* As WEIR_PUSH, for an array in an arena. */
#define ARENA_PUSH(a, array, count) ((array) = arena_array_grow(a, array, count, sizeof *(array)), &(array)[(count)++])
WEIR_NEVER_NULL void *arena_array_grow(arena *a, void *array, size_t count, size_t size_bytes);

#endif
