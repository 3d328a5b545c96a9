/* Finds what a misspelt name was meant to be: start with {.wanted = name}, offer each candidate, and read best. */
#ifndef COMMON_SUGGEST_H
#define COMMON_SUGGEST_H

#include <stddef.h>

typedef struct {
    const char *wanted;
    const char *best; /* NULL while no candidate was near enough */
    size_t distance;
} suggestion;

void suggest_offer(suggestion *s, const char *candidate);

#endif
