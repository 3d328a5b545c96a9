/* Finds where a statement ends in text that is still coming in, and may not be valid. */
#ifndef SQL_SPLITTER_H
#define SQL_SPLITTER_H

#include "weir/memory.h"

/* {0} is at the start. */
typedef struct {
    size_t offset;
    const char *closing; /* of the quote or comment that is open, or NULL */
    bool has_words;      /* the statement so far is more than blanks and comments */
} splitter;

/* Moves past the next semicolon, and returns true, or as far as the text allows. The text may only grow. */
bool splitter_next(splitter *s, weir_bytes text);

#endif
