#include "common/id.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

unique_id id_new(void) {
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits) != 0) abort();
    unique_id id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return id;
}

bool id_is_valid(const char *text) {
    return strspn(text, "0123456789abcdef") == ID_DIGITS && !text[ID_DIGITS];
}

unique_id unpack_id(unpacker *in) {
    unique_id id = {0};
    unpack_text_into(in, id.text, sizeof id.text);
    if (!*id.text || id_is_valid(id.text)) return id;
    in->failed = true;
    return (unique_id){0};
}
