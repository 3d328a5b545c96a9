/* A dialect for servers that are built on PostgreSQL 9.1 to 9.4, which have neither ON CONFLICT nor MERGE. */
#include "weir/plugin.h"

static weir_status start_session(weir_jdbc_session *session, weir_error *err) {
    /* These servers send a notice for each index that CREATE TABLE makes. */
    return weir_jdbc_query(session, "SET client_min_messages = warning", NULL, err);
}

/* Both parts see the table as it was before the statement, so each incoming row goes to just one of them. */
static void upsert(weir_buffer *sql, const weir_jdbc_statement *parts) {
    weir_buffer_printf(sql, "WITH s AS (%s)", parts->rows);
    if (parts->key_count < parts->column_count) {
        weir_buffer_printf(sql, ", updated AS (UPDATE %s t SET ", parts->table);
        weir_jdbc_list_columns(sql, parts, WEIR_JDBC_OTHER_COLUMNS, "? = s.?");
        weir_buffer_printf(sql, " FROM s WHERE %s)", parts->match);
    }
    weir_buffer_printf(sql, " INSERT INTO %s (", parts->table);
    weir_jdbc_list_columns(sql, parts, WEIR_JDBC_ALL_COLUMNS, "?");
    weir_buffer_printf(sql, ") SELECT * FROM s WHERE NOT EXISTS (SELECT 1 FROM %s t WHERE %s)", parts->table,
                       parts->match);
}

static const weir_jdbc_dialect dialect = {
    .name = "my-dialect",
    .protocol = WEIR_JDBC_POSTGRES,
    .schemes = "mydb",
    .detect = "SELECT 1 FROM pg_settings WHERE name = 'server_version_num' AND setting::int BETWEEN 90100 AND 90499"
              " AND NOT EXISTS (SELECT 1 FROM pg_settings WHERE name = 'sql_compatibility')", /* which is openGauss */
    .start_session = start_session,
    .upsert = upsert,
};

const weir_plugin weir_plugin_contents = {
    .abi_version = WEIR_ABI_VERSION,
    .dialects = (const weir_jdbc_dialect *const[]){&dialect, NULL},
};
