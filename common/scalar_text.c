#include "common/scalar_text.h"

#include <ctype.h>
#include <strings.h>

weir_bytes scalar_trim(weir_bytes text) {
    while (text.size && text.data[text.size - 1] <= ' ') text.size--;
    while (text.size && text.data[0] <= ' ') text = (weir_bytes){text.data + 1, text.size - 1};
    return text;
}

bool scalar_parse_boolean(weir_bytes text, bool *out) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < WEIR_COUNT(words); i++) {
        if (text.size != strlen(words[i]) || strncasecmp((const char *)text.data, words[i], text.size) != 0) continue;
        *out = i % 2;
        return true;
    }
    return false;
}

weir_parse_result scalar_parse_integer(weir_bytes text, uint32_t width, int64_t *out) {
    bool negative = text.size && text.data[0] == '-', in_fraction = false, too_big = false;
    size_t digits = 0;
    uint64_t magnitude = 0;
    for (size_t at = negative || (text.size && text.data[0] == '+'); at < text.size; at++) {
        if (text.data[at] == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (!isdigit(text.data[at])) return WEIR_PARSE_MALFORMED;
        digits++;
        if (in_fraction) continue;
        too_big |= __builtin_mul_overflow(magnitude, 10, &magnitude);
        too_big |= __builtin_add_overflow(magnitude, text.data[at] - '0', &magnitude);
    }
    if (!digits) return WEIR_PARSE_MALFORMED;
    if (too_big || magnitude > ((uint64_t)1 << (width * 8 - 1)) - !negative) return WEIR_PARSE_OUT_OF_RANGE;
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return WEIR_PARSED;
}

bool scalar_parse_real(weir_bytes text, bool single, weir_buffer *scratch, double *out) {
    scratch->size = 0;
    weir_buffer_append(scratch, text.data, text.size);
    char *start = weir_buffer_text(scratch), *end = NULL, *limit = start + text.size;

    /* strtod also takes "inf", "nan(...)" and hexadecimal digits with no exponent, and Java does not. */
    const char *body = start + (*start == '+' || *start == '-');
    bool numeral = isdigit((uint8_t)*body) || *body == '.';
    if (!numeral && strcmp(body, "NaN") != 0 && strcmp(body, "Infinity") != 0) return false;
    if (strpbrk(body, "xX") && !strpbrk(body, "pP")) return false;

    *out = single ? strtof(start, &end) : strtod(start, &end);
    if (end == start) return false;
    return end == limit || (numeral && end + 1 == limit && *end && strchr("fFdD", *end));
}
