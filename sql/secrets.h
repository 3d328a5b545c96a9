/* Finds the passwords in text. It works on raw bytes and not on tokens, because a script is shown to the user
 * precisely when it cannot be read. In doubt it finds too much. */
#ifndef SQL_SECRETS_H
#define SQL_SECRETS_H

#include "weir/memory.h"

#define SECRET_MASK "******"

/* Start with {.text = ...}. */
typedef struct {
    weir_bytes text;
    bool urls_only;    /* for prose, where a quoted key is not followed by its value */
    size_t start, end; /* of the latest find */
    size_t offset, url_end;
} secret_search;

/* Finds the next secret. False if none starts before limit. */
bool secrets_next(secret_search *search, size_t limit);
/* Whether the byte at offset belongs to a secret. */
bool secrets_cover(weir_bytes text, size_t offset);
/* Whether an option or variable of this name, even if misspelt, is likely to hold one. */
bool secrets_name_one(const char *name);
/* Appends the search's text with each secret masked. */
void secrets_append_masked(weir_buffer *out, secret_search search);
/* Masks the passwords within URLs in a message and its hint. */
void secrets_mask_error(weir_error *err);

#endif
