/* LIKE: % matches any text, and _ one character. */
#include "sql/expr/kernels.h"

#include "weir/text.h"

/* A compiled pattern is its literal bytes, with these two, which UTF-8 never uses, for the wildcards. */
#define ANY_TEXT 0xff
#define ANY_CHARACTER 0xfe

static bool starts_with(weir_bytes text, size_t at, weir_bytes prefix) {
    return prefix.size && text.size - at >= prefix.size && memcmp(text.data + at, prefix.data, prefix.size) == 0;
}

/* False if the escape character precedes anything but a wildcard or itself. */
static bool compile(weir_buffer *out, weir_bytes pattern, weir_bytes escape) {
    out->size = 0;
    for (size_t at = 0; at < pattern.size;) {
        if (!starts_with(pattern, at, escape)) {
            uint8_t byte = pattern.data[at++];
            weir_buffer_append_byte(out, byte == '%' ? ANY_TEXT : byte == '_' ? ANY_CHARACTER : byte);
            continue;
        }
        at += escape.size;
        size_t size = starts_with(pattern, at, escape) ? escape.size : 0;
        if (!size && at < pattern.size && (pattern.data[at] == '%' || pattern.data[at] == '_')) size = 1;
        if (!size) return false;
        weir_buffer_append(out, pattern.data + at, size);
        at += size;
    }
    return true;
}

static size_t after_character(weir_bytes text, size_t at) {
    do at++;
    while (at < text.size && (text.data[at] & 0xc0) == 0x80);
    return at;
}

/* On a mismatch only the latest % takes more text: whatever an earlier one could absorb, it can too. */
static bool matches(weir_bytes text, weir_bytes pattern) {
    size_t t = 0, p = 0, retry_t = 0, retry_p = 0;
    while (t < text.size) {
        int wanted = p < pattern.size ? pattern.data[p] : -1;
        if (wanted == ANY_TEXT) {
            retry_p = ++p;
            retry_t = t;
            if (p == pattern.size) return true;
        } else if (wanted == ANY_CHARACTER || wanted == text.data[t]) {
            t = wanted == ANY_CHARACTER ? after_character(text, t) : t + 1;
            p++;
        } else if (retry_p) {
            t = retry_t = after_character(text, retry_t);
            p = retry_p;
        } else {
            return false;
        }
    }
    while (p < pattern.size && pattern.data[p] == ANY_TEXT) p++;
    return p == pattern.size;
}

/* NULL, or what is wrong with the pattern at position i. */
static const char *prepare(call *c, uint32_t i) {
    weir_bytes escape = c->arg_count == 3 ? vector_bytes(&c->args[2], i) : (weir_bytes){0};
    if (c->arg_count == 3 && weir_utf8_length(escape) != 1) return "the ESCAPE of LIKE must be one character";
    if (compile(c->scratch, vector_bytes(&c->args[1], i), escape)) return NULL;
    return "in a LIKE pattern, the escape character must be followed by %, _ or itself";
}

weir_status like_kernel(call *c) {
    const char *problem = NULL;
    for (uint32_t i = 0; i < c->count; i++) {
        if (!call_repeats(c, 1, i) || (c->arg_count == 3 && !call_repeats(c, 2, i))) problem = prepare(c, i);
        if (problem)
            WEIR_TRY(call_reject(c, i, "", "%s", problem));
        else
            weir_column_append_int(c->out, matches(vector_bytes(&c->args[0], i), weir_buffer_view(c->scratch)));
    }
    return WEIR_OK;
}
