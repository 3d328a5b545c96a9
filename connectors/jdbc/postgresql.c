/* The dialect of PostgreSQL. */
#include "connectors/jdbc/dialects.h"

static void upsert(weir_buffer *sql, const weir_jdbc_statement *parts) {
    weir_jdbc_insert(sql, parts);
    weir_buffer_append_text(sql, " ON CONFLICT (");
    weir_jdbc_list_columns(sql, parts, WEIR_JDBC_KEY_COLUMNS, "?");
    weir_buffer_append_text(sql, parts->key_count == parts->column_count ? ") DO NOTHING" : ") DO UPDATE SET ");
    weir_jdbc_list_columns(sql, parts, WEIR_JDBC_OTHER_COLUMNS, "? = EXCLUDED.?");
}

const weir_jdbc_dialect jdbc_postgresql = {
    .name = "PostgreSQL",
    .protocol = WEIR_JDBC_POSTGRES,
    .schemes = "postgresql",
    .upsert = upsert,
};
