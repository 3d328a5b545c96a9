/* What a word that is being typed may become: a keyword, function, table or column. */
#ifndef CLI_COMPLETION_H
#define CLI_COMPLETION_H

#include "sql/session.h"

typedef struct {
    const char **words; /* sorted, and each as SQL needs it */
    uint32_t count;
    size_t common_size; /* of the start that they all share */
} completions;

/* Names from the catalog come before keywords, which are offered only if no name fits. */
completions complete_word(arena *memory, session *s, const char *statement, const char *start);

#endif
