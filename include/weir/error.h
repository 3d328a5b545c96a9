/* How calls fail: a status that says whether trying again can help, and text for the user. */
#ifndef WEIR_ERROR_H
#define WEIR_ERROR_H

#include <stdint.h>

#define WEIR_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))

typedef enum {
    WEIR_OK,
    WEIR_INVALID,     /* retrying cannot cure it (bad script, bad value, missing table): the job fails at once */
    WEIR_UNAVAILABLE, /* retrying might (lost connection, server down): the job restarts from its last checkpoint */
    WEIR_CANCELLED,   /* the engine asked the call to stop */
} weir_status;

/* A stretch of a script. Line and column count characters from 1; all is zero when no SQL is involved. */
typedef struct {
    uint32_t line, column, length;
} weir_sql_pos;

/* The message is a lower-case phrase that names the object and the cause; the hint is a sentence with the remedy.
 * Write "could not" when a retry might work and "cannot" when it never will. Neither ever holds a password. */
typedef struct {
    weir_sql_pos pos;
    char message[1024], hint[512];
} weir_error;

/* Sets position and message, and clears the hint. The arguments may point into err. */
void weir_error_set(weir_error *err, weir_sql_pos pos, const char *format, ...) WEIR_PRINTF(3, 4);
void weir_hint(weir_error *err, const char *format, ...) WEIR_PRINTF(2, 3);
/* Puts "<text>: " before the message. */
void weir_error_prefix(weir_error *err, const char *format, ...) WEIR_PRINTF(2, 3);

/* Both fill err and yield status: `return weir_fail(err, WEIR_INVALID, "cannot ...", ...)`. */
#define weir_fail_at(err, status, pos, ...) (weir_error_set(err, pos, __VA_ARGS__), (status))
#define weir_fail(err, status, ...) weir_fail_at(err, status, ((weir_sql_pos){0}), __VA_ARGS__)

/* Returns on failure, so it suits only functions that hold nothing to release. */
#define WEIR_TRY(call)                              \
    do {                                            \
        weir_status weir_try_ = (call);             \
        if (weir_try_ != WEIR_OK) return weir_try_; \
    } while (0)

#endif
