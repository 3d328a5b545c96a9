/* The dead-letter file: one line of JSON for each row that a connector could not carry.
 * Tasks append whole lines to it, each through a descriptor of its own. */
#ifndef COMMON_DEAD_LETTERS_H
#define COMMON_DEAD_LETTERS_H

#include <stdatomic.h>

#include "weir/context.h"

#define DEAD_LETTER_SETTING "table.exec.dead-letter.path"

/* {0} is valid. Other threads may read count, and nothing else. */
typedef struct {
    const char *path; /* NULL until the file is open */
    int fd;
    bool unsynced;
    atomic_uint_fast64_t count;
} dead_letters;

bool dead_letters_are_kept(const weir_options *settings);
/* As weir_refuse_row. */
weir_status dead_letters_add(dead_letters *d, const weir_context *context, const char *key, weir_row_kind kind,
                             const weir_batch *rows, uint32_t row, weir_error *err);
/* Before a checkpoint passes over the rows. */
weir_status dead_letters_sync(dead_letters *d, weir_error *err);
void dead_letters_close(dead_letters *d);

#endif
