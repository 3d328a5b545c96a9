/* The dialect of PostgreSQL. */
#include "connectors/jdbc/libpq/driver.h"

static weir_status start_session(jdbc_session *session, weir_error *err) {
    (void)err;
    session->end_session = "pg_terminate_backend(pid)";
    return WEIR_OK;
}

static void upsert(weir_buffer *sql, const jdbc_statement *parts) {
    jdbc_insert(sql, parts);
    weir_buffer_append_text(sql, " ON CONFLICT (");
    jdbc_list_columns(sql, parts, JDBC_KEY_COLUMNS, "?");
    weir_buffer_append_text(sql, parts->key_count == parts->column_count ? ") DO NOTHING" : ") DO UPDATE SET ");
    jdbc_list_columns(sql, parts, JDBC_OTHER_COLUMNS, "? = EXCLUDED.?");
}

const jdbc_dialect jdbc_postgresql = {.driver = &libpq_driver, .start_session = start_session, .upsert = upsert};
