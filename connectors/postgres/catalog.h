/* What a server's catalog says of one table. The queries keep to what PostgreSQL 9.2, and so openGauss, has. */
#ifndef CONNECTORS_POSTGRES_CATALOG_H
#define CONNECTORS_POSTGRES_CATALOG_H

#include "connectors/postgres/client.h"
#include "connectors/postgres/types.h"

typedef struct {
    const char *name, *quoted;
    int32_t number;
    stored_type type;          /* beneath any domains */
    const char *declared_type; /* as CREATE TABLE has it: character varying(10) */
    const char *base_type;     /* quoted, and without the length at which a cast would cut */
    const char *built_in_type; /* the name of base_type if it is the server's own, else "" */
    const char *type_id;       /* of the column's own type */
    const char *equals;        /* the operator, which an extension may keep off the search path */
    const char *collation;     /* quoted, with its schema; NULL for the default */
    bool is_domain, is_array, generated, not_null;
    bool may_select, may_insert, may_update;
} pg_column;

/* A unique index or an exclusion constraint. */
typedef struct {
    int32_t *numbers; /* of its key columns; 0 stands for an expression */
    uint32_t count;
    bool identifies; /* unique over the whole table at every moment, so an upsert can go by it */
    bool is_primary;
} pg_index;

typedef struct {
    arena memory; /* owns all below */
    const char *oid;
    const char *quoted, *quoted_schema; /* the first with its schema */
    const char *schema_oid;
    bool has_rules, unlogged;
    bool has_heirs; /* tables inherit from it, and its indexes do not cover their rows */
    bool is_foreign, is_materialized;
    bool referenced; /* by a foreign key */
    bool references_itself;
    bool cascades; /* deleting a row changes another table */
    bool may_use_schema, may_delete;
    pg_column *columns;
    uint32_t column_count;
    pg_index *indexes;
    uint32_t index_count;
} pg_table;

/* name is [[database.]schema.]table. A part in double quotes is exact; any other is looked for in lower case, and then
 * as it stands. Free out whether or not this succeeds. */
weir_status pg_table_describe(pg_client *client, const char *name, pg_table *out, weir_error *err);
void pg_table_free(pg_table *table);
/* The column that a name in schema means, found as a table is, or NULL. */
const pg_column *pg_table_column(const pg_table *table, weir_schema schema, const char *name);
/* Appends the quoted names of the columns that one of the table's constraints covers. */
weir_status pg_constraint_columns(pg_client *client, const pg_table *table, const char *constraint, weir_buffer *out,
                                  weir_error *err);

#endif
