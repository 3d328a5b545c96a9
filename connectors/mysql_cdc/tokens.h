/* Reads the SQL text of a logged statement, token by token. */
#ifndef CONNECTORS_MYSQL_CDC_TOKENS_H
#define CONNECTORS_MYSQL_CDC_TOKENS_H

#include "weir/memory.h"

/* How the session that ran a statement read its text. */
typedef struct {
    bool ansi_quotes, no_backslash_escapes;
    bool foreign_charset; /* not known to be UTF-8 */
} sql_text_mode;

typedef enum {
    SQL_TOKEN_END,
    SQL_TOKEN_WORD,
    SQL_TOKEN_QUOTED_NAME,
    SQL_TOKEN_STRING,
    SQL_TOKEN_SYMBOL
} sql_token_kind;

/* Stands at one token. A copy can look ahead. */
typedef struct {
    sql_token_kind kind;
    weir_bytes text; /* with its quotes */
    int depth;       /* of the brackets around it */
    weir_bytes rest;
    sql_text_mode mode;
} sql_tokens;

/* Long enough for any name that the server takes. */
typedef struct {
    uint8_t data[256];
    size_t size;
} sql_name;

sql_tokens sql_tokens_start(weir_bytes text, sql_text_mode mode);
void sql_tokens_next(sql_tokens *tokens);
/* Whether the token is one of these keywords or symbols, which spaces separate. */
bool sql_tokens_at(const sql_tokens *tokens, const char *choices);
/* The same, and moves past it if it is. */
bool sql_tokens_take(sql_tokens *tokens, const char *choices);
void sql_tokens_skip_all(sql_tokens *tokens, const char *choices);
/* Takes a word or a quoted name, and gives it without quotes. */
bool sql_tokens_take_name(sql_tokens *tokens, sql_name *name);
/* Whether a name is `other`, or could be: beyond ASCII, a name in a foreign character set cannot be compared. */
bool sql_name_may_be(const sql_name *name, sql_text_mode mode, const char *other, bool fold_case);

#endif
