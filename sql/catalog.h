/* The tables that a session has declared. There is one catalog, with one database. {0} is empty. */
#ifndef SQL_CATALOG_H
#define SQL_CATALOG_H

#include "sql/ast.h"
#include "sql/names.h"
#include "weir/batch.h"

#define CATALOG_NAME "default_catalog"
#define DATABASE_NAME "default_database"

typedef struct {
    const char *name;
    weir_sql_pos pos;
    weir_schema schema;
    weir_key primary_key;
    const weir_property *properties; /* as written: ${NAME} is replaced when the table is used */
    uint32_t property_count;
} catalog_table;

typedef struct {
    arena memory;
    name_table tables, temporary_tables; /* of catalog_table */
} catalog;

weir_status catalog_create(catalog *c, const ast_statement *create, weir_error *err);
weir_status catalog_drop(catalog *c, const ast_statement *drop, weir_error *err);
/* A temporary table hides another of its name. The result lasts as long as the catalog. */
weir_status catalog_find(const catalog *c, const ast_path *path, const catalog_table **out, weir_error *err);
void catalog_free(catalog *c);

/* Looks up a list of column names, none of which may repeat. */
weir_status catalog_find_columns(arena *memory, const catalog_table *table, ast_names names, weir_key *out,
                                 weir_error *err);
/* Rejects a column name, suggesting the nearest that the schema has. table may be NULL. */
weir_status reject_unknown_column(weir_schema schema, const char *table, ast_name name, weir_error *err);
weir_schema schema_copy(arena *memory, weir_schema schema);

#endif
