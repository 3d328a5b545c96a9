/* Turns a statement's syntax tree into a logical plan: looks up names, works out types, and asks the connectors. */
#ifndef SQL_BINDER_H
#define SQL_BINDER_H

#include "common/control.h"
#include "sql/catalog.h"
#include "sql/expr/function.h"
#include "sql/plan.h"

/* For one statement. Set the first five members. */
typedef struct {
    arena *memory;
    const catalog *catalog;
    const weir_options *settings;
    const weir_zone *zone;
    weir_error *err;
    problem_listener listener; /* optional: hears of problems beside the one in err */
    table_use *uses;
} binder;

/* For INSERT and queries. The plan ends in a SINK or a RESULT, and is valid until binder_free. */
weir_status bind_statement(binder *b, const ast_statement *statement, const plan_node **out);
void binder_free(binder *b);

/* The rest is what the binder's files share. */

/* The columns that an expression can name. {0} has none. */
typedef struct {
    weir_schema schema;
    name_table columns; /* to the weir_field */
    const char *table;  /* or its alias; NULL for a subquery without one */
    bool in_catalog;    /* so that database and catalog may qualify the table */
} scope;

/* scope.c */
scope scope_of(binder *b, weir_schema schema, const char *table, bool in_catalog);
weir_status scope_check_qualifier(binder *b, const scope *s, ast_names qualifier, weir_sql_pos pos);
weir_status scope_find(binder *b, const scope *s, const ast_path *path, const expr **out);

/* bind_literal.c */
weir_status bind_literal(binder *b, const ast_expr *literal, const expr **out);
/* Text that reads as a number, as a literal of the type that it would have in a script. False if it is no number. */
bool bind_number(binder *b, weir_bytes text, const expr **out);

/* bind_expr.c */
weir_status bind_expr(binder *b, const scope *s, ast_expr *e, const expr **out);
/* clause names the place for an error: "WHERE". */
weir_status bind_condition(binder *b, const scope *s, ast_expr *e, const char *clause, const expr **out);
/* The cast must be allowed. Returns e if it has that type already. */
const expr *bind_cast(binder *b, const expr *e, weir_type type, cast_mode mode);
/* Evaluates an expression that reads no column. A failure is reported at pos. */
weir_status bind_constant(binder *b, const expr *e, weir_sql_pos pos, const expr **out);

/* bind_query.c */
weir_status bind_query(binder *b, const ast_query *query, plan_node **out);

/* bind_insert.c */
weir_status bind_insert(binder *b, const ast_statement *insert, const plan_node **out);

/* bind_table.c. pos is where the statement names the table. */
weir_status bind_source(binder *b, const catalog_table *table, weir_sql_pos pos, const table_use **out);
weir_status bind_sink(binder *b, const catalog_table *table, weir_sql_pos pos, bool updating, bool overwrite,
                      const table_use **out);

#endif
