/* Turns a statement's syntax tree into a logical plan: looks up names, works out types, and asks the connectors. */
#ifndef SQL_BINDER_H
#define SQL_BINDER_H

#include "common/control.h"
#include "sql/catalog.h"
#include "sql/definition.h"
#include "sql/expr/function.h"
#include "sql/plan.h"

/* For one statement. Set the members down to `declares`. */
typedef struct {
    arena *memory;
    catalog_set *catalogs;
    full_name current; /* completes the names of tables */
    const weir_options *settings;
    const weir_zone *zone;
    weir_error *err;
    problem_listener listener; /* optional: hears of problems beside the one in err */
    bool declares;             /* only names and types are wanted, so no connector is asked */

    table_use *uses;
    name_table relations;    /* the plans of the tables and views that are read */
    name_table operator_ids; /* that are taken */
    const struct with_names *with;
    struct view_text *view; /* of the view that is being declared, while the binder is in its own text */
    uint32_t depth;
    int64_t now_ms;
} binder;

/* For INSERT and queries. The plan ends in a SINK or a RESULT, and is valid until binder_free. */
weir_status bind_statement(binder *b, const ast_statement *statement, const plan_node **out);
void binder_free(binder *b);

/* bind_definition.c. What these add to a definition goes into `lasting`. */

/* Checks it, and sets the types of computed columns and of the watermark. */
weir_status bind_table_definition(binder *b, arena *lasting, catalog_object *table);
/* Sets the columns and the expanded query from the query. names is the view's list of columns, if it has one. */
weir_status bind_view_definition(binder *b, arena *lasting, catalog_object *view, ast_names names);
/* Sets the columns of CREATE TABLE AS. */
weir_status bind_columns_of_query(binder *b, arena *lasting, catalog_object *table, const ast_query *query);

/* The rest is what the binder's files share. */

/* A table, subquery or UNNEST in FROM. */
typedef struct {
    full_name name; /* an alias has no catalog and database, and a subquery without one no name either */
    uint32_t first, count;
    name_table columns;
} relation;

/* The columns that an expression can name. {0} has none. */
typedef struct {
    weir_field *fields;
    uint32_t count;
    name_table columns;
    relation *relations;
    uint32_t relation_count;
} scope;

/* scope.c */
void scope_add(binder *b, scope *s, weir_schema columns, full_name name);
/* A column, or a field within one. */
weir_status scope_find(binder *b, const scope *s, const ast_path *path, const expr **out);
/* The values that path.* stands for, and their names. */
weir_status scope_expand(binder *b, const scope *s, const ast_path *path, const expr ***values, weir_schema *names);

/* bind_literal.c */
weir_status bind_literal(binder *b, const ast_expr *literal, const expr **out);
/* Text that reads as a number, as a literal of the type that it would have in a script. False if it is no number. */
bool bind_number(binder *b, weir_bytes text, const expr **out);
const expr *bind_int(binder *b, int32_t value);
const expr *bind_text(binder *b, const char *text);

/* bind_expr.c */
weir_status bind_expr(binder *b, const scope *s, ast_expr *e, const expr **out);
/* clause names the place for an error: "WHERE". */
weir_status bind_condition(binder *b, const scope *s, ast_expr *e, const char *clause, const expr **out);
/* Calls a row of the function table. site is what the user wrote, which need not be that function. */
weir_status bind_call(binder *b, const char *name, const ast_expr *site, const expr *const *given, uint32_t count,
                      const expr **out);
weir_status bind_field(binder *b, const expr *row, ast_name name, const expr **out);
/* The cast must be allowed. Returns e if it has that type already. */
const expr *bind_cast(binder *b, const expr *e, weir_type type, cast_mode mode);
/* Evaluates an expression that reads no column, as evaluate_constant does. A failure is reported at pos. */
weir_status bind_constant(binder *b, const expr *e, weir_sql_pos pos, const expr **out);

/* bind_comparison.c: comparisons, NULLIF, IN, BETWEEN and OVERLAPS. */
weir_status bind_comparison(binder *b, const ast_expr *e, const expr *const *args, const expr **out);

/* bind_query.c */
weir_status bind_query(binder *b, const ast_query *query, const plan_node **out);
/* The same, where each column needs a type and a name of its own. */
weir_status bind_named_rows(binder *b, const ast_query *query, const plan_node **out);
/* The rows that WITH has given this name, or NULL. */
const plan_node *bind_find_with(const binder *b, const char *name);
/* The same rows, with columns of other names. owner is what has them. */
weir_status bind_renamed(binder *b, const plan_node **rows, ast_name owner, ast_names names);
const char *bind_default_name(binder *b, uint32_t column);

/* bind_values.c */
weir_status bind_values(binder *b, const ast_query *query, const plan_node **out);
weir_status bind_union(binder *b, const ast_query *query, const plan_node **out);
/* The rows 0, 1, ... in one column. */
plan_node *bind_numbered_rows(binder *b, uint32_t count);
/* Completes the CALC of a SELECT without FROM. */
weir_status bind_lone_row(binder *b, const ast_query *query, plan_node *calc);

/* bind_from.c */
weir_status bind_from(binder *b, const ast_query *select, const plan_node **out, scope *names);
/* The rows of a table or view. */
weir_status bind_relation(binder *b, const catalog_object *object, ast_options hints, weir_sql_pos pos,
                          const plan_node **out);

/* bind_definition.c */
weir_status bind_text_expr(binder *b, const scope *s, ast_text text, const expr **out);
/* Tells the view that is being declared, if any, of a table that it names, or with NULL of a star. */
void bind_note_for_view(binder *b, const ast_from *from, full_name full);

/* bind_partition.c. Sets the constant that INSERT ... PARTITION gives each of the table's columns, or NULL. */
weir_status bind_partition(binder *b, const ast_statement *insert, table_use *sink);

/* bind_hive.c: where an expression means something else in Hive's dialect. */
/* The same names, in the letter case that the columns have. */
ast_names hive_respell(binder *b, weir_schema columns, ast_names names);
void hive_adapt_arguments(binder *b, const ast_expr *call, const expr **args);

/* bind_insert.c */
weir_status bind_insert(binder *b, const ast_statement *insert, const plan_node **out);

/* bind_table.c. pos is where the statement names the table. */
weir_status bind_source(binder *b, const catalog_object *table, ast_options hints, weir_sql_pos pos, table_use **out);
weir_status bind_sink(binder *b, const catalog_object *table, const ast_statement *insert, bool updating,
                      const table_use **out);

#endif
