#include "common/base64.h"

#include <openssl/evp.h>

void base64_encode(weir_buffer *out, weir_bytes bytes) {
    out->size += (size_t)EVP_EncodeBlock(weir_buffer_reserve(out, bytes.size / 3 * 4 + 5), bytes.data, (int)bytes.size);
}

/* The library takes only whole groups of four, and counts padding as zeros. */
bool base64_decode(weir_buffer *out, weir_bytes text) {
    for (int i = 0; i < 2 && text.size && text.data[text.size - 1] == '='; i++) text.size--;
    if (!text.size) return true;
    size_t rest = text.size % 4, whole = text.size - rest;
    uint8_t last[4] = {'A', 'A', 'A', 'A'}, *room = weir_buffer_reserve(out, whole / 4 * 3 + 3);
    memcpy(last, text.data + whole, rest);
    bool good = rest != 1 && !memchr(text.data, '=', text.size) &&
                EVP_DecodeBlock(room, text.data, (int)whole) == (int)(whole / 4 * 3) &&
                EVP_DecodeBlock(room + whole / 4 * 3, last, sizeof last) == 3;
    if (good) out->size += text.size * 3 / 4;
    return good;
}
