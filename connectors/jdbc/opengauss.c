/* The dialect of openGauss, and of GaussDB and GBase 8c, which are built on it.
 *
 * PostgreSQL 15 takes every statement here too. Settings that only openGauss has are reached through pg_settings,
 * where on PostgreSQL they match no row. */
#include "connectors/jdbc/dialects.h"

#define MODE_SQL "SELECT setting FROM pg_settings WHERE name = 'sql_compatibility'"

static weir_status answer_is(weir_jdbc_session *session, const char *sql, const char *expected, bool *out,
                             weir_error *err) {
    weir_buffer answer = {0};
    weir_status status = weir_jdbc_query(session, sql, &answer, err);
    *out = strcmp(weir_buffer_text(&answer), expected) == 0;
    weir_buffer_free(&answer);
    return status;
}

/* In mode A, the default, an empty string is NULL. Releases from 5.1 on can be told otherwise, and older ones refuse
 * the setting, so the server is asked afterwards what it does. */
static weir_status keep_empty_strings(weir_jdbc_session *session, weir_error *err) {
    static const char ask[] = "SELECT CASE WHEN ''::text IS NULL THEN 'yes' END";
    static const char accept[] =
        "SELECT set_config(name, CASE WHEN length(setting) > 0 THEN setting || ',accept_empty_str'"
        " ELSE 'accept_empty_str' END, false) FROM pg_settings WHERE name = 'behavior_compat_options'";
    WEIR_TRY(answer_is(session, ask, "yes", &session->empty_text_is_null, err));
    if (!session->empty_text_is_null) return WEIR_OK;
    weir_status status = weir_jdbc_query(session, accept, NULL, err);
    if (status != WEIR_OK && status != WEIR_INVALID) return status;
    return answer_is(session, ask, "yes", &session->empty_text_is_null, err);
}

static weir_status start_session(weir_jdbc_session *session, weir_error *err) {
    /* By default the server hangs up on a session that has been idle for ten minutes. */
    static const char stay[] = "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'session_timeout'";
    static const char pool[] = "SELECT setting FROM pg_settings WHERE name = 'enable_thread_pool'";
    WEIR_TRY(weir_jdbc_query(session, stay, NULL, err));
    /* Pooled sessions share threads, so a pid does not name one. PostgreSQL has no pool, and never sees this call. */
    bool pooled = false;
    WEIR_TRY(answer_is(session, pool, "on", &pooled, err));
    if (pooled) session->end_session = "pg_terminate_session(pid, sessionid)";
    WEIR_TRY(answer_is(session, MODE_SQL, "B", &session->bad_numbers_are_zero, err));
    return keep_empty_strings(session, err);
}

/* openGauss has no ON CONFLICT, and its ON DUPLICATE KEY fires on any unique index and may set none of their columns.
 */
static void upsert(weir_buffer *sql, const weir_jdbc_statement *parts) {
    weir_buffer_printf(sql, "MERGE INTO %s t USING (%s) s ON (%s)", parts->table, parts->rows, parts->match);
    if (parts->key_count < parts->column_count) weir_buffer_append_text(sql, " WHEN MATCHED THEN UPDATE SET ");
    weir_jdbc_list_columns(sql, parts, WEIR_JDBC_OTHER_COLUMNS, "? = s.?");
    weir_buffer_append_text(sql, " WHEN NOT MATCHED THEN INSERT (");
    weir_jdbc_list_columns(sql, parts, WEIR_JDBC_ALL_COLUMNS, "?");
    weir_buffer_append_text(sql, ") VALUES (");
    weir_jdbc_list_columns(sql, parts, WEIR_JDBC_ALL_COLUMNS, "s.?");
    weir_buffer_append_byte(sql, ')');
}

const weir_jdbc_dialect jdbc_opengauss = {
    .name = "openGauss",
    .protocol = WEIR_JDBC_POSTGRES,
    .schemes = "opengauss|gaussdb|gbase8c",
    .detect = MODE_SQL,
    .start_session = start_session,
    .upsert = upsert,
};
