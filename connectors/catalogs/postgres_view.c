/* The tables of PostgreSQL and its relatives, with Flink's types. As in Flink, a table is called schema.table, or in
 * the schema public by its name alone too. */
#include "connectors/catalogs/jdbc_catalog.h"
#include "connectors/jdbc/libpq/session.h"

#define TABLES                                                                                                    \
    " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'f', 'm')" \
    " AND n.nspname <> 'information_schema' AND substr(n.nspname, 1, 3) <> 'pg_'"

static weir_status list(jdbc_session *session, bool tables, arena *memory, const char ***names, uint32_t *count,
                        weir_error *err) {
    PGresult *rows;
    const char *sql = tables ? "SELECT n.nspname || '.' || c.relname" TABLES
                             : "SELECT datname FROM pg_database WHERE NOT datistemplate";
    WEIR_TRY(pg_query(&((libpq_session *)session)->client, sql, NULL, 0, &rows, err));
    for (int row = 0; row < PQntuples(rows); row++)
        *ARENA_PUSH(memory, *names, *count) = arena_strdup(memory, PQgetvalue(rows, row, 0));
    PQclear(rows);
    return WEIR_OK;
}

static const char *plain_type(arena *memory, stored_type type, const char *name) {
    switch (type.kind) {
    case STORED_BOOLEAN: return "BOOLEAN";
    case STORED_INTEGER: return strstr(name, "int8") ? "BIGINT" : strstr(name, "int4") ? "INT" : "SMALLINT";
    case STORED_NUMERIC:
        if (type.scale == STORED_UNLIMITED) return "DECIMAL(38, 18)";
        if (type.digits > WEIR_MAX_PRECISION || type.scale < 0 || type.scale > type.digits) return "STRING";
        return arena_format(memory, "DECIMAL(%d, %d)", type.digits, type.scale);
    case STORED_REAL: return "FLOAT";
    case STORED_DOUBLE: return "DOUBLE";
    case STORED_TEXT:
        return type.length == STORED_UNLIMITED
                   ? "STRING"
                   : arena_format(memory, "%s(%d)", type.padded ? "CHAR" : "VARCHAR", type.length);
    case STORED_BYTES: return "BYTES";
    case STORED_DATE: return "DATE";
    case STORED_TIME: return arena_format(memory, "TIME(%d)", type.scale);
    case STORED_TIMESTAMP: return arena_format(memory, "TIMESTAMP(%d)", type.scale);
    case STORED_INSTANT: return arena_format(memory, "TIMESTAMP_LTZ(%d)", type.scale);
    default: return "STRING";
    }
}

static void translate(const pg_table *table, arena *memory, seen_table *out) {
    for (const pg_column *c = table->columns; c < table->columns + table->column_count; c++) {
        const char *type = plain_type(memory, c->type.element ? *c->type.element : c->type, c->built_in_type);
        *ARENA_PUSH(memory, out->columns, out->column_count) =
            (seen_column){arena_strdup(memory, c->name),
                          c->type.element ? arena_format(memory, "ARRAY<%s>", type) : type, c->not_null};
    }
    for (uint32_t i = 0; table->index_count && table->indexes->is_primary && i < table->indexes->count; i++)
        for (uint32_t k = 0; k < table->column_count; k++)
            if (table->columns[k].number == table->indexes->numbers[i])
                *ARENA_PUSH(memory, out->key, out->key_count) = k;
}

static weir_status describe(jdbc_session *session, const char *name, arena *memory, seen_table *out, weir_error *err) {
    pg_client *client = &((libpq_session *)session)->client;
    PGresult *rows;
    WEIR_TRY(pg_query(client,
                      "SELECT n.nspname, c.relname" TABLES
                      " AND n.nspname || '.' || c.relname IN ($1, 'public.' || $1) ORDER BY n.nspname = 'public'",
                      &name, 1, &rows, err));
    if (PQntuples(rows))
        out->table_name = arena_format(memory, "%s.%s", arena_quote(memory, PQgetvalue(rows, 0, 0), '"'),
                                       arena_quote(memory, PQgetvalue(rows, 0, 1), '"'));
    PQclear(rows);
    if (!out->table_name) return WEIR_OK;
    pg_table table;
    weir_status status = pg_table_describe(client, out->table_name, &table, err);
    if (status == WEIR_OK) translate(&table, memory, out);
    pg_table_free(&table);
    return status;
}

const server_view postgres_view = {list, describe};
