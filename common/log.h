/* Lines on standard error, from any thread. */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

#include <stdbool.h>

#include "weir/error.h"

/* INFO is for a server's log, and PROGRESS for whoever watches a command. */
typedef enum { LOG_DEBUG, LOG_INFO, LOG_PROGRESS, LOG_NOTE, LOG_WARNING, LOG_ERROR } log_level;

/* Call before any thread starts. A server's lines carry the time; a command's do not. */
void log_configure(log_level threshold, bool timestamps);
void log_write(log_level level, const char *format, ...) WEIR_PRINTF(2, 3);
/* The message and, on a line of its own, the hint. */
void log_error(const weir_error *err);
/* Keeps one line at the foot of a terminal, below all that is logged. "" removes it. */
void log_set_status_line(const char *line);

#endif
