#include "common/suggest.h"

#include <ctype.h>

#include "weir/memory.h"

#define LONGEST_NAME 128

static bool same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits of one letter, ignoring case. Swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *second_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = WEIR_MIN(WEIR_MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = WEIR_MIN(row[j], second_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggest_offer(suggestion *s, const char *candidate) {
    size_t wanted_length = strlen(s->wanted), length = strlen(candidate);
    if (wanted_length > LONGEST_NAME || length > LONGEST_NAME) return;
    size_t distance = edit_distance(s->wanted, wanted_length, candidate, length);
    bool near = distance <= (WEIR_MAX(wanted_length, length) + 1) / 3 ||
                (wanted_length >= 4 && strcasestr(candidate, s->wanted));
    if (!near || (s->best && distance >= s->distance)) return;
    s->best = candidate;
    s->distance = distance;
}
