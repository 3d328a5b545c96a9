#include "sql/splitter.h"

#include <ctype.h>

static const struct {
    const char *opening, *closing;
    bool is_comment;
} enclosures[] = {{"--", "\n", true}, {"/*", "*/", true}, {"'", "'", false}, {"`", "`", false}, {"\"", "\"", false}};

static bool accept(splitter *s, weir_bytes text, const char *wanted) {
    size_t size = strlen(wanted);
    bool found = size <= text.size - s->offset && memcmp(text.data + s->offset, wanted, size) == 0;
    if (found) s->offset += size;
    return found;
}

static bool accept_opening(splitter *s, weir_bytes text) {
    for (size_t i = 0; i < WEIR_COUNT(enclosures) && !s->closing; i++) {
        if (!accept(s, text, enclosures[i].opening)) continue;
        s->closing = enclosures[i].closing;
        s->has_words |= !enclosures[i].is_comment;
    }
    return s->closing;
}

bool splitter_next(splitter *s, weir_bytes text) {
    while (s->offset < text.size) {
        uint8_t byte = text.data[s->offset];
        bool may_be_half = s->offset + 1 == text.size && (byte == '-' || byte == '/' || byte == '*');
        if (may_be_half) return false;
        if (s->closing) {
            if (accept(s, text, s->closing))
                s->closing = NULL;
            else
                s->offset++;
        } else if (accept(s, text, ";") || accept(s, text, "\uff1b")) { /* the parser names the full-width one */
            s->has_words = false;
            return true;
        } else if (!accept_opening(s, text)) {
            s->has_words |= !isspace(byte);
            s->offset++;
        }
    }
    return false;
}
