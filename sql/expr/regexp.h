/* Java's regular expressions and SQL's SIMILAR TO, by way of PCRE2. */
#ifndef SQL_EXPR_REGEXP_H
#define SQL_EXPR_REGEXP_H

#include "weir/memory.h"

/* {0} is valid. It keeps the last pattern compiled. */
typedef struct {
    weir_buffer source, translated;
    struct pcre2_real_code_8 *code;
    struct pcre2_real_match_data_8 *match;
    int found;         /* groups set by the last match */
    char problem[160]; /* why a call failed */
} regexp;

typedef enum {
    REGEXP_READY,
    REGEXP_MALFORMED, /* in Java too */
    REGEXP_UNSUPPORTED,
} regexp_state;

regexp_state regexp_compile(regexp *r, weir_bytes pattern);
/* Appends the regular expression for a pattern of SIMILAR TO. False if it misuses its escape character. */
bool regexp_from_similar(weir_buffer *out, weir_bytes pattern, weir_bytes escape);
/* 1 for a match at or after an offset, 0 for none, and -1 if the search was given up. */
int regexp_find(regexp *r, weir_bytes text, size_t offset);
/* Of the last match in text. NULL if there is no such group, or it took no part. */
weir_bytes regexp_group(const regexp *r, weir_bytes text, int64_t group);
void regexp_free(regexp *r);

#endif
