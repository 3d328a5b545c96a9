/* Splits a script into tokens, one at a time. Copying a lexer saves its place. */
#ifndef SQL_LEXER_H
#define SQL_LEXER_H

#include "common/arena.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,   /* a keyword or a name */
    TOKEN_QUOTED, /* a name in backticks */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_BINARY,
    TOKEN_SYMBOL,
} token_kind;

typedef struct {
    token_kind kind;
    const char *text; /* with quotes and escapes resolved, and a NUL after it */
    size_t size;
    weir_sql_pos pos; /* of a token that spans lines, the part on its first */
    size_t offset;    /* in the script */
} token;

typedef struct {
    weir_bytes script;
    size_t offset;
    uint32_t line, column;
    bool in_hint;
    bool is_hive;               /* text may stand in double quotes, and a backslash in it escapes */
    const weir_sql_pos *anchor; /* if given, the place of every token */
} lexer;

lexer lexer_start(weir_bytes script, uint32_t first_line);
/* After a failure, out->offset is that of the fault. */
weir_status lexer_next(lexer *l, arena *memory, token *out, weir_error *err);
/* For the bare form of SET: reads unquoted text as a string, up to a space or one of `stops`, or with `spaces`, up to
 * the end of the line or a comment. A quoted string is read as usual. */
weir_status lexer_next_bare(lexer *l, arena *memory, const char *stops, bool spaces, token *out, weir_error *err);

#endif
