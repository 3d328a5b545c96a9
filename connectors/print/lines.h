/* Writing to a stream that other subtasks and processes share. */
#ifndef CONNECTORS_PRINT_LINES_H
#define CONNECTORS_PRINT_LINES_H

#include "weir/context.h"

/* Writes lines, each ending in a newline, so that no other caller's bytes come inside one. */
weir_status print_lines(const weir_context *context, int fd, weir_bytes lines, weir_error *err);

#endif
