#include "weir/error.h"

#include <utf8proc.h>

#include "weir/memory.h"

/* Messages quote outside text and are cut to size, yet go into JSON: bytes that are not UTF-8 become '?'. */
static void store(char *text, size_t capacity, weir_buffer *from) {
    size_t size = WEIR_MIN(from->size, capacity - 1);
    memcpy(text, weir_buffer_text(from), size);
    text[size] = 0;
    for (size_t at = 0; at < size;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t step = utf8proc_iterate((uint8_t *)text + at, (utf8proc_ssize_t)(size - at), &character);
        if (step > 0)
            at += (size_t)step;
        else
            text[at++] = '?';
    }
    weir_buffer_free(from);
}

void weir_error_set(weir_error *err, weir_sql_pos pos, const char *format, ...) {
    weir_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    weir_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    store(err->message, sizeof err->message, &text);
    err->pos = pos;
    err->hint[0] = 0;
}

void weir_hint(weir_error *err, const char *format, ...) {
    weir_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    weir_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    store(err->hint, sizeof err->hint, &text);
}

void weir_error_prefix(weir_error *err, const char *format, ...) {
    weir_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    weir_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    weir_buffer_printf(&text, ": %s", err->message);
    store(err->message, sizeof err->message, &text);
}
