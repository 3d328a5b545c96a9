/* Allocation and growable buffers. Running out of memory ends the process, and the job recovers as from any crash,
 * so nothing here returns NULL. Check a size that comes from outside before you allocate it. Release with free(). */
#ifndef WEIR_MEMORY_H
#define WEIR_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "weir/error.h"

#define WEIR_NEVER_NULL __attribute__((returns_nonnull))
#define WEIR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WEIR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WEIR_MAX(a, b) ((a) > (b) ? (a) : (b))

WEIR_NEVER_NULL void *weir_alloc(size_t count, size_t size_bytes); /* zeroed */
WEIR_NEVER_NULL void *weir_realloc(void *memory, size_t count, size_t size_bytes);
WEIR_NEVER_NULL char *weir_strdup(const char *text);
WEIR_NEVER_NULL char *weir_strndup(const char *text, size_t length);
WEIR_NEVER_NULL char *weir_format(const char *format, ...) WEIR_PRINTF(1, 2);

/* Adds a zeroed element to a heap array that only WEIR_PUSH has grown (NULL at first), and yields its address. */
#define WEIR_PUSH(array, count) ((array) = weir_array_grow(array, count, sizeof *(array)), &(array)[(count)++])
WEIR_NEVER_NULL void *weir_array_grow(void *array, size_t count, size_t size_bytes);

/* A view of bytes that someone else owns. */
typedef struct {
    const uint8_t *data;
    size_t size;
} weir_bytes;

/* Owns its bytes; {0} is a valid empty buffer. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
} weir_buffer;

void weir_buffer_grow(weir_buffer *buffer, size_t extra_bytes);
void weir_buffer_free(weir_buffer *buffer); /* leaves it empty and usable */
void weir_buffer_printf(weir_buffer *buffer, const char *format, ...) WEIR_PRINTF(2, 3);
void weir_buffer_vprintf(weir_buffer *buffer, const char *format, va_list arguments) WEIR_PRINTF(2, 0);
/* The contents with a NUL after them, valid until the buffer next changes. */
WEIR_NEVER_NULL char *weir_buffer_text(weir_buffer *buffer);

/* Makes room and returns where it starts. The caller adds what it wrote to size. */
static inline uint8_t *weir_buffer_reserve(weir_buffer *buffer, size_t extra_bytes) {
    if (buffer->capacity - buffer->size <= extra_bytes) weir_buffer_grow(buffer, extra_bytes);
    return buffer->data + buffer->size;
}

static inline void weir_buffer_append(weir_buffer *buffer, const void *data, size_t size) {
    if (size) memcpy(weir_buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

static inline void weir_buffer_append_byte(weir_buffer *buffer, uint8_t byte) {
    *weir_buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

static inline void weir_buffer_append_text(weir_buffer *buffer, const char *text) {
    weir_buffer_append(buffer, text, strlen(text));
}

static inline weir_bytes weir_buffer_view(const weir_buffer *buffer) {
    return (weir_bytes){buffer->data, buffer->size};
}

static inline weir_bytes weir_bytes_of(const char *text) {
    return (weir_bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool weir_bytes_equal(weir_bytes a, weir_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* -1, 0 or 1, byte by byte. A prefix comes first. */
static inline int weir_bytes_compare(weir_bytes a, weir_bytes b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, WEIR_MIN(a.size, b.size)) : 0;
    return order ? (order > 0) - (order < 0) : (a.size > b.size) - (a.size < b.size);
}

#endif
