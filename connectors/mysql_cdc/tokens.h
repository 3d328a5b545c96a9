/* Reads the SQL text of a logged statement, token by token. */
#ifndef CONNECTORS_MYSQL_CDC_TOKENS_H
#define CONNECTORS_MYSQL_CDC_TOKENS_H

#include "common/arena.h"

/* How the session that ran a statement read its text. */
typedef struct {
    bool ansi_quotes, no_backslash_escapes;
    bool foreign_charset; /* not known to be UTF-8 */
    enum {
        SQL_PAIRS_NONE,
        SQL_PAIRS_CHINESE,
        SQL_PAIRS_JAPANESE
    } pairs;     /* of bytes, whose second may look like ASCII */
    bool strict; /* a value that does not fit is an error */
    bool of_mariadb;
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

sql_tokens sql_tokens_start(weir_bytes text, sql_text_mode mode);
void sql_tokens_next(sql_tokens *tokens);
/* Whether the token is one of these keywords or symbols, which spaces separate. */
bool sql_tokens_at(const sql_tokens *tokens, const char *choices);
/* The same, and moves past it if it is. */
bool sql_tokens_take(sql_tokens *tokens, const char *choices);
void sql_tokens_skip_all(sql_tokens *tokens, const char *choices);
/* Takes a word or a quoted name, and gives it without quotes. NULL if there is none. */
const char *sql_tokens_take_name(sql_tokens *tokens, arena *memory);
/* Takes a string, and appends its value. */
bool sql_tokens_take_string(sql_tokens *tokens, weir_buffer *value);
/* Whether the token ends an item of a list that has this many brackets around it. */
bool sql_tokens_at_item_end(const sql_tokens *tokens, int depth);
/* Moves past the item's first such word outside further brackets, or else to the item's end. */
bool sql_tokens_find_in_item(sql_tokens *tokens, int depth, const char *words);
/* Takes IF EXISTS or IF NOT EXISTS, if one stands here. */
bool sql_tokens_take_condition(sql_tokens *tokens);
/* Whether text from the statement means what it would in UTF-8. */
bool sql_text_is_clear(weir_bytes text, sql_text_mode mode);

#endif
