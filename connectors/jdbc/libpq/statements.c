/* The text of a session's statements. Rows reach them as one array for each column, so the text is the same for any
 * number of rows. None is prepared: a plan made while the table was small would go on scanning it. */
#include "connectors/jdbc/libpq/session.h"

/* Moves the text into the session, and empties the buffer. */
static const char *keep(libpq_session *session, weir_buffer *sql) {
    const char *text = arena_strdup(&session->memory, weir_buffer_text(sql));
    weir_buffer_free(sql);
    return text;
}

/* Casts go to the type without its length or domain. Those apply when the value is stored, which refuses what a cast
 * would cut. Text goes by way of text[], because not every type has an array type that commas divide. */
static bool goes_as_text(const libpq_session *session, uint32_t field) {
    return weir_type_is_text(session->conversions[field].from) || session->conversions[field].to.kind == PG_TEXT;
}

static const char *rows_query(libpq_session *session, weir_key fields) {
    weir_buffer sql = {0};
    for (uint32_t i = 0; i < fields.count; i++) {
        const pg_column *column = session->columns[fields.columns[i]];
        weir_buffer_append_text(&sql, i ? ", " : "SELECT ");
        if (goes_as_text(session, fields.columns[i]))
            weir_buffer_printf(&sql, "unnest($%u::text[])::%s AS %s", i + 1, column->base_type, column->quoted);
        else
            weir_buffer_printf(&sql, "unnest($%u::%s[]) AS %s", i + 1, column->base_type, column->quoted);
    }
    return keep(session, &sql);
}

/* Statistics that call a grown table empty make the planner read all of it, in the order of its index, and compare
 * each row with every incoming one. It sees no use for that order in `= ANY (ARRAY[x])`, and so looks each key up.
 * Only the index's first column gets that form: a later one would become a filter on all rows that share the first. */
typedef enum { PLAIN_MATCH, MATCH_BY_LOOKUP } match_form;

static const char *keys_match(libpq_session *session, weir_key key, match_form form) {
    weir_buffer sql = {0};
    for (uint32_t i = 0; i < key.count; i++) {
        const pg_column *column = session->columns[key.columns[i]];
        weir_buffer_printf(&sql, "%st.%s", i ? " AND " : "", column->quoted);
        /* A domain over an enum has no operators. The cast costs nothing, and leaves the index usable. */
        if (column->is_domain) weir_buffer_printf(&sql, "::%s", column->base_type);
        if (form == MATCH_BY_LOOKUP && column->number == session->leading_column && !column->is_array)
            weir_buffer_printf(&sql, " %s ANY (ARRAY[s.%s])", column->equals, column->quoted);
        else
            weir_buffer_printf(&sql, " %s s.%s", column->equals, column->quoted);
    }
    return keep(session, &sql);
}

static const char *spellings_match(libpq_session *session, weir_key key) {
    weir_buffer sql = {0};
    for (uint32_t i = 0; i < key.count; i++) {
        if (!pg_conversion_merges_keys(&session->conversions[key.columns[i]])) continue;
        const char *name = session->columns[key.columns[i]]->quoted;
        weir_buffer_printf(&sql, "%st.%s::text COLLATE \"C\" = s.%s::text COLLATE \"C\"", sql.size ? " AND " : "", name,
                           name);
    }
    return keep(session, &sql);
}

static const char *delete_statement(libpq_session *session, const jdbc_statement *parts, weir_key key) {
    weir_buffer sql = {0};
    weir_buffer_printf(&sql, "DELETE FROM %s t USING (%s) s WHERE %s", parts->table, rows_query(session, key),
                       keys_match(session, key, MATCH_BY_LOOKUP));
    /* Deleting 'A' must not take the row of 'a' with it. */
    if (session->merges_keys) weir_buffer_printf(&sql, " AND %s", spellings_match(session, key));
    return keep(session, &sql);
}

/* Gives a stored key that the table holds equal to an incoming one, though it is spelt otherwise. */
static const char *lookalike_statement(libpq_session *session, const jdbc_statement *parts, weir_key key) {
    weir_buffer sql = {0};
    weir_buffer_append_text(&sql, "SELECT max((SELECT ROW(");
    jdbc_list_columns(&sql, parts, JDBC_KEY_COLUMNS, "t.?");
    weir_buffer_printf(&sql, ")::text FROM %s t WHERE %s AND NOT (%s))) FROM (%s) s", parts->table, parts->match,
                       spellings_match(session, key), rows_query(session, key));
    return keep(session, &sql);
}

void libpq_make_statements(libpq_session *session) {
    weir_key key = session->base.context->table->rows_key;
    uint32_t count = session->all_columns.count;
    jdbc_column *columns = arena_alloc(&session->memory, count, sizeof *columns);
    for (uint32_t i = 0; i < count; i++)
        columns[i] = (jdbc_column){session->columns[i]->quoted, session->conversions[i].is_key};
    jdbc_statement parts = {.table = session->table.quoted,
                            .columns = columns,
                            .column_count = count,
                            .key_count = key.count,
                            .rows = rows_query(session, session->all_columns),
                            .match = keys_match(session, key, PLAIN_MATCH)};

    weir_buffer sql = {0};
    weir_buffer_printf(&sql, "COPY %s (", parts.table);
    jdbc_list_columns(&sql, &parts, JDBC_ALL_COLUMNS, "?");
    weir_buffer_append_text(&sql, ") FROM STDIN");
    session->copy_sql = keep(session, &sql);
    (key.count ? session->base.dialect->upsert : jdbc_insert)(&sql, &parts);
    session->upsert_sql = keep(session, &sql);
    if (key.count) session->delete_sql = delete_statement(session, &parts, key);
    if (session->merges_keys) session->lookalike_sql = lookalike_statement(session, &parts, key);
}
