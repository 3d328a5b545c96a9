/* The scripts that a session has read, kept to show where an error is. Their lines are numbered on from one to the
 * next, so that a position alone says which script it is in. {0} is empty. */
#ifndef SQL_SCRIPTS_H
#define SQL_SCRIPTS_H

#include "common/arena.h"

typedef struct {
    const char *file_name;
    weir_bytes text;
    uint32_t first_line;
    uint32_t lines_before; /* in its file */
} script;

typedef struct {
    script *items;
    uint32_t count, line_count;
} script_list;

/* Copies name and text into memory. Without a name, the text follows on the last in the same file. */
script scripts_add(script_list *list, arena *memory, const char *file_name, weir_bytes text);
void scripts_render_error(const script_list *list, const weir_error *err, weir_buffer *out);

#endif
