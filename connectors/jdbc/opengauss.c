/* The dialect of openGauss, and of GaussDB and GBase 8c, which are built on it.
 *
 * PostgreSQL 15 takes every statement here too. Settings that only openGauss has are reached through pg_settings,
 * where on PostgreSQL they match no row. */
#include "connectors/jdbc/libpq/driver.h"

#define MODE_SQL "SELECT setting FROM pg_settings WHERE name = 'sql_compatibility'"

static weir_status answer_is(jdbc_session *session, const char *sql, const char *expected, bool *out, weir_error *err) {
    weir_buffer answer = {0};
    weir_status status = session->driver->query(session, sql, &answer, err);
    *out = strcmp(weir_buffer_text(&answer), expected) == 0;
    weir_buffer_free(&answer);
    return status;
}

/* In mode A, the default, an empty string is NULL. Releases from 5.1 on can be told otherwise, and older ones refuse
 * the setting, so the server is asked afterwards what it does. */
static weir_status keep_empty_strings(jdbc_session *session, weir_error *err) {
    static const char ask[] = "SELECT CASE WHEN ''::text IS NULL THEN 'yes' END";
    static const char accept[] =
        "SELECT set_config(name, CASE WHEN length(setting) > 0 THEN setting || ',accept_empty_str'"
        " ELSE 'accept_empty_str' END, false) FROM pg_settings WHERE name = 'behavior_compat_options'";
    WEIR_TRY(answer_is(session, ask, "yes", &session->empty_text_is_null, err));
    if (!session->empty_text_is_null) return WEIR_OK;
    weir_status status = session->driver->query(session, accept, NULL, err);
    if (status != WEIR_OK && status != WEIR_INVALID) return status;
    return answer_is(session, ask, "yes", &session->empty_text_is_null, err);
}

static weir_status start_session(jdbc_session *session, weir_error *err) {
    /* By default the server hangs up on a session that has been idle for ten minutes. */
    static const char stay[] = "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'session_timeout'";
    static const char pool[] = "SELECT setting FROM pg_settings WHERE name = 'enable_thread_pool'";
    WEIR_TRY(session->driver->query(session, stay, NULL, err));
    /* Pooled sessions share threads, so a pid does not name one. PostgreSQL has no pool, and never sees this call. */
    bool pooled = false;
    WEIR_TRY(answer_is(session, pool, "on", &pooled, err));
    session->end_session = pooled ? "pg_terminate_session(pid, sessionid)" : "pg_terminate_backend(pid)";
    WEIR_TRY(answer_is(session, MODE_SQL, "B", &session->bad_numbers_are_zero, err));
    return keep_empty_strings(session, err);
}

/* openGauss has no ON CONFLICT, and its ON DUPLICATE KEY fires on any unique index and may set none of their columns.
 */
static void upsert(weir_buffer *sql, const jdbc_statement *parts) {
    weir_buffer_printf(sql, "MERGE INTO %s t USING (%s) s ON (%s)", parts->table, parts->rows, parts->match);
    if (parts->key_count < parts->column_count) weir_buffer_append_text(sql, " WHEN MATCHED THEN UPDATE SET ");
    jdbc_list_columns(sql, parts, JDBC_OTHER_COLUMNS, "? = s.?");
    weir_buffer_append_text(sql, " WHEN NOT MATCHED THEN INSERT (");
    jdbc_list_columns(sql, parts, JDBC_ALL_COLUMNS, "?");
    weir_buffer_append_text(sql, ") VALUES (");
    jdbc_list_columns(sql, parts, JDBC_ALL_COLUMNS, "s.?");
    weir_buffer_append_byte(sql, ')');
}

const jdbc_dialect jdbc_opengauss = {
    .driver = &libpq_driver,
    .detect = MODE_SQL,
    .start_session = start_session,
    .upsert = upsert,
};
