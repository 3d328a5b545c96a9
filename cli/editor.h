/* Reads statements from a terminal, with editing over several lines, history and completion. */
#ifndef CLI_EDITOR_H
#define CLI_EDITOR_H

#include "cli/process.h"
#include "sql/session.h"

typedef struct editor editor;

/* The process's loop goes on turning while it waits for a key. */
editor *editor_new(process *p, session *s);
/* Replaces text by what is entered, which is nothing after Ctrl-C. False at the end of input. */
bool editor_read(editor *e, weir_buffer *text);
void editor_free(editor *e);

#endif
