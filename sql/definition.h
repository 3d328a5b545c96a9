/* A table's definition, as far as that needs no types worked out: checking it, and changing it by LIKE and ALTER.
 * Definitions share their lists, so a change replaces a list and never writes to it. */
#ifndef SQL_DEFINITION_H
#define SQL_DEFINITION_H

#include "common/arena.h"
#include "sql/ast.h"
#include "weir/batch.h"

/* Checks the names, and makes the key's columns NOT NULL. The result has a list of columns of its own. */
weir_status definition_check(arena *memory, ast_definition *d, const char *table, weir_error *err);
weir_status definition_inherit(arena *memory, ast_definition *d, const ast_definition *base, const ast_like *like,
                               weir_error *err);
/* RENAME TO and a view's new query are left to the caller. */
weir_status definition_alter(arena *memory, ast_definition *d, const ast_statement *alter, weir_error *err);

typedef enum {
    COLUMNS_ALL,
    COLUMNS_READ,    /* from a source: all but the computed ones */
    COLUMNS_WRITTEN, /* to a sink: nor the virtual ones */
} column_choice;

weir_schema definition_schema(arena *memory, const ast_definition *d, column_choice choice);
const char *definition_key_name(arena *memory, const ast_definition *d);

/* Each key once, with its last value. */
ast_options options_merged(arena *memory, ast_options first, ast_options later);
const char *names_joined(arena *memory, ast_names names, const char *separator, bool quoted);
/* Looks up a list of column names, none of which may repeat. */
weir_status find_columns(arena *memory, weir_schema schema, const char *table, ast_names names, weir_key *out,
                         weir_error *err);
/* Rejects a column name, suggesting the nearest that the schema has. table may be NULL. */
weir_status reject_unknown_column(weir_schema schema, const char *table, ast_name name, weir_error *err);

#endif
