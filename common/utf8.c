#include "weir/text.h"

static bool is_continuation(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

/* The length of the run of ASCII that starts text. */
static size_t ascii_size(const uint8_t *text, size_t size) {
    const uint64_t highest = 0x8080808080808080U;
    size_t at = 0;
    for (uint64_t words[4]; size - at >= sizeof words; at += sizeof words) {
        memcpy(words, text + at, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & highest) break;
    }
    for (uint64_t word; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        if (word & highest) return at + (size_t)__builtin_ctzll(word & highest) / 8;
    }
    while (at < size && text[at] < 0x80) at++;
    return at;
}

/* The length of the multi-byte character that starts text, or 0 if it is not one. */
static size_t sequence_size(const uint8_t *text, size_t available) {
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0xc0 || text[0] >= 0xf8) return 0;
    size_t size = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (size > available) return 0;
    uint32_t character = text[0] & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(text[i])) return 0;
        character = character << 6 | (text[i] & 0x3f);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    return character >= smallest[size] && character <= 0x10ffff && !surrogate ? size : 0;
}

bool weir_utf8_is_valid(weir_bytes text) {
    for (size_t at = 0, step; at < text.size; at += step) {
        step = text.data[at] < 0x80 ? ascii_size(text.data + at, text.size - at)
                                    : sequence_size(text.data + at, text.size - at);
        if (!step) return false;
    }
    return true;
}

size_t weir_utf8_length(weir_bytes text) {
    size_t length = ascii_size(text.data, text.size);
    for (size_t at = length; at < text.size; at++) length += !is_continuation(text.data[at]);
    return length;
}

size_t weir_utf8_prefix_size(weir_bytes text, size_t characters) {
    if (characters >= text.size) return text.size;
    size_t at = ascii_size(text.data, characters);
    for (characters -= at; at < text.size; at++)
        if (!is_continuation(text.data[at]) && characters-- == 0) break;
    return at;
}
