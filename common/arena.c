#include "common/arena.h"

#include <stdalign.h>

#define BLOCK_BYTES 8192

struct arena_block {
    struct arena_block *next;
    size_t used, capacity;
    alignas(max_align_t) uint8_t bytes[];
};

void *arena_alloc(arena *a, size_t count, size_t size_bytes) {
    size_t size;
    if (__builtin_mul_overflow(count, size_bytes, &size) || size > SIZE_MAX / 2) abort();
    size = (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    struct arena_block *block = a->blocks;
    if (!block || block->capacity - block->used < size) {
        size_t capacity = WEIR_MAX(size, BLOCK_BYTES);
        block = weir_alloc(1, sizeof *block + capacity);
        block->capacity = capacity;
        block->next = a->blocks;
        a->blocks = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void *arena_copy(arena *a, const void *data, size_t size_bytes) {
    void *copy = arena_alloc(a, 1, size_bytes + 1);
    return size_bytes ? memcpy(copy, data, size_bytes) : copy;
}

char *arena_strdup(arena *a, const char *text) {
    return arena_copy(a, text, strlen(text));
}

char *arena_format(arena *a, const char *format, ...) {
    weir_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    weir_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = arena_copy(a, text.data, text.size);
    weir_buffer_free(&text);
    return copy;
}

void *arena_array_grow(arena *a, void *array, size_t count, size_t size_bytes) {
    if ((count & (count - 1)) == 0) {
        void *larger = arena_alloc(a, count ? count * 2 : 1, size_bytes);
        return count ? memcpy(larger, array, count * size_bytes) : larger;
    }
    memset((char *)array + count * size_bytes, 0, size_bytes);
    return array;
}

char *arena_take(arena *a, weir_buffer *text) {
    char *kept = arena_strdup(a, weir_buffer_text(text));
    weir_buffer_free(text);
    return kept;
}

char *arena_quote(arena *a, const char *text, char quote) {
    char *quoted = arena_alloc(a, 2 * strlen(text) + 3, 1), *to = quoted;
    *to++ = quote;
    for (; *text; text++) {
        if (*text == quote) *to++ = quote;
        *to++ = *text;
    }
    *to = quote;
    return quoted;
}

uint32_t *arena_indexes(arena *a, uint32_t count) {
    uint32_t *indexes = arena_alloc(a, count, sizeof *indexes);
    for (uint32_t i = 0; i < count; i++) indexes[i] = i;
    return indexes;
}

void arena_release(arena *a) {
    while (a->blocks) {
        struct arena_block *next = a->blocks->next;
        free(a->blocks);
        a->blocks = next;
    }
}
