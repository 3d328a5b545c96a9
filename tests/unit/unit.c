#include "unit.h"

#include <string.h>

void unit_expect_ok(weir_status status, const weir_error *err, const char *file, int line) {
    if (status == WEIR_OK) return;
    print_error("unexpected error: %s\n", err->message);
    _fail(file, line);
}

void unit_expect_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part)) return;
    print_error("\"%s\" does not contain \"%s\"\n", text, part);
    _fail(file, line);
}

uint64_t unit_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t x = *state ^ (*state >> 32);
    x *= 0xd6e8feb86659fd93U;
    return x ^ (x >> 32);
}
