/* Reads a script one statement at a time. */
#ifndef SQL_PARSER_H
#define SQL_PARSER_H

#include "sql/ast.h"
#include "sql/lexer.h"

/* Reads up to and including the next statement's semicolon, and no further. *out is NULL at the end of the script. */
weir_status parse_statement(lexer *l, arena *memory, ast_statement **out, weir_error *err);

#endif
