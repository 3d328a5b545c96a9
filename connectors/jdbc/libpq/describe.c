/* What there is, and what the user may do with it. This reads only the catalog, so it works on a table that is locked.
 */
#include "connectors/jdbc/libpq/session.h"

int32_t libpq_column_numbered(const libpq_session *session, int32_t number) {
    for (uint32_t i = 0; i < session->table.column_count; i++)
        if (session->table.columns[i].number == number) return (int32_t)i;
    return -1;
}

static void translate(libpq_session *session) {
    pg_table *from = &session->table;
    arena *memory = &from->memory;
    jdbc_table *to = &session->base.table;
    *to = (jdbc_table){.quoted = from->quoted,
                       .schema = from->quoted_schema,
                       .referenced = from->referenced,
                       .references_itself = from->references_itself,
                       .cascades = from->cascades,
                       .lacks_rollback = from->is_foreign};
    for (uint32_t i = 0; i < from->column_count; i++) {
        const pg_column *c = &from->columns[i];
        const char *collation = c->collation ? arena_format(memory, " COLLATE %s", c->collation) : "";
        *ARENA_PUSH(memory, to->columns, to->column_count) =
            (jdbc_column){c->name, c->quoted, c->declared_type, collation, c->type, c->generated, c->not_null};
    }
    for (uint32_t i = 0; i < from->index_count; i++) {
        jdbc_index *index = ARENA_PUSH(memory, to->indexes, to->index_count);
        index->identifies = from->indexes[i].identifies;
        for (uint32_t k = 0; k < from->indexes[i].count; k++)
            *ARENA_PUSH(memory, index->columns, index->count) =
                libpq_column_numbered(session, from->indexes[i].numbers[k]);
    }
}

weir_status libpq_describe(jdbc_session *base, const char *sibling, weir_error *err) {
    libpq_session *session = (libpq_session *)base;
    const char *name = sibling ? arena_format(&base->memory, "%s.%s", base->table.schema, sibling)
                               : weir_option_text(&base->shared.context->table->options, "table-name");
    pg_table_free(&session->table);
    WEIR_TRY(pg_table_describe(&session->client, name, &session->table, err));
    translate(session);
    if (!sibling) session->client.subject = arena_strdup(&base->memory, base->table.quoted);
    if (session->table.may_use_schema) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "user %s lacks USAGE on schema %s", base->user, base->table.schema);
    weir_hint(err, "Run GRANT USAGE ON SCHEMA %s TO %s.", base->table.schema, base->user);
    return WEIR_INVALID;
}

int32_t libpq_find_column(const jdbc_session *base, const char *name) {
    const pg_table *table = &((const libpq_session *)base)->table;
    const pg_column *column = pg_table_column(table, base->shared.context->table->schema, name);
    return column ? (int32_t)(column - table->columns) : -1;
}

weir_status libpq_may(jdbc_session *base, const char *privilege, bool *out, weir_error *err) {
    (void)err;
    const libpq_session *session = (libpq_session *)base;
    *out = strcmp(privilege, "DELETE") != 0 || session->table.may_delete;
    for (uint32_t i = 0; i < base->schema.count; i++) {
        const pg_column *column = libpq_column_of(session, i);
        if (strcmp(privilege, "SELECT") == 0) *out &= column->may_select;
        if (strcmp(privilege, "INSERT") == 0) *out &= column->may_insert;
        if (strcmp(privilege, "UPDATE") == 0) *out &= column->may_update || base->conversions[i].is_key;
    }
    return WEIR_OK;
}

weir_status libpq_list_siblings(jdbc_session *base, const char *prefix, weir_buffer *out, weir_error *err) {
    libpq_session *session = (libpq_session *)base;
    return pg_query_value(
        &session->client,
        "SELECT string_agg(relname || ' ', '') FROM pg_class WHERE relnamespace = $1 AND relkind = 'r'"
        " AND strpos(relname, $2) = 1",
        (const char *[]){session->table.schema_oid, prefix}, 2, out, err);
}

weir_status libpq_may_keep(jdbc_session *base, const char *sibling, bool exists, bool *out, weir_error *err) {
    libpq_session *session = (libpq_session *)base;
    const char *sql = exists ? "SELECT 1 FROM pg_class WHERE relnamespace = $1 AND relname = $2"
                               " AND has_table_privilege(oid, 'SELECT') AND has_table_privilege(oid, 'INSERT')"
                               " AND has_table_privilege(oid, 'UPDATE') AND has_table_privilege(oid, 'DELETE')"
                             : "SELECT 1 FROM pg_namespace WHERE oid = $1 AND has_schema_privilege(oid, 'CREATE')";
    weir_buffer answer = {0};
    weir_status status = pg_query_value(&session->client, sql, (const char *[]){session->table.schema_oid, sibling},
                                        exists ? 2 : 1, &answer, err);
    *out = answer.size > 0;
    weir_buffer_free(&answer);
    return status;
}
