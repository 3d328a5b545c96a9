/* A statement as it was written, before any name is looked up. Everything lives in the parser's arena. */
#ifndef SQL_AST_H
#define SQL_AST_H

#include "weir/options.h"
#include "weir/types.h"

typedef struct {
    const char *text; /* NULL where an optional name is left out */
    weir_sql_pos pos;
} ast_name;

typedef struct {
    ast_name *items;
    uint32_t count;
} ast_names;

/* catalog.database.table.column, or its last parts. */
typedef struct {
    ast_names parts;
    weir_sql_pos pos;
} ast_path;

typedef enum {
    AST_COLUMN,  /* path */
    AST_NUMBER,  /* text, with its sign */
    AST_LITERAL, /* text, of type NULL, BOOLEAN, CHAR, BINARY, or a date or time type */
    AST_CALL,    /* text names a row of the function table */
    AST_CAST,    /* to type */
    AST_TRY_CAST,
    AST_NULLIF,
    AST_IN,      /* value, items... */
    AST_BETWEEN, /* value, low, high */
    AST_BETWEEN_SYMMETRIC,
} ast_expr_kind;

typedef struct {
    struct ast_expr **items;
    uint32_t count;
} ast_exprs;

/* The short form of CASE has its operand in each condition, so a node may have several parents. */
typedef struct ast_expr {
    ast_expr_kind kind;
    weir_sql_pos pos;
    uint32_t height;
    ast_path path;
    const char *text;
    size_t text_size;
    weir_type type;
    ast_exprs args;
    const struct expr *bound; /* the binder's result, so that it binds a shared node once */
} ast_expr;

typedef struct {
    ast_expr *value; /* NULL for a star */
    ast_name alias;
    ast_path star; /* what stands before the star, if anything */
    weir_sql_pos pos;
} ast_select_item;

typedef struct {
    enum { AST_FROM_TABLE, AST_FROM_QUERY } kind;
    ast_path table;
    struct ast_query *query;
    ast_name alias;
    ast_names columns;
} ast_from;

typedef struct ast_query {
    enum { AST_SELECT, AST_VALUES, AST_LIMIT } kind;
    weir_sql_pos pos;

    ast_select_item *items;
    uint32_t item_count;
    ast_from *from; /* or NULL */
    ast_expr *where;

    ast_exprs *rows;
    uint32_t row_count;

    struct ast_query *limited;
    uint64_t limit;
} ast_query;

typedef struct {
    ast_name name;
    weir_type type;
    const char *metadata; /* its key, or NULL */
} ast_column;

typedef enum { AST_CREATE_TABLE, AST_DROP_TABLE, AST_SET, AST_RESET, AST_INSERT, AST_QUERY } ast_statement_kind;

typedef struct {
    ast_statement_kind kind;
    weir_sql_pos pos;
    ast_path table;

    bool temporary;
    bool lenient; /* IF NOT EXISTS, or IF EXISTS */
    ast_column *columns;
    uint32_t column_count;
    ast_names primary_key;

    weir_property *properties; /* of WITH; the one of SET; the key of RESET, if it has one */
    uint32_t property_count;

    bool overwrite;
    ast_names target_columns;
    ast_query *query;
} ast_statement;

#endif
