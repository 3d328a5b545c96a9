/* The dialect of MySQL and MariaDB. */
#include "connectors/jdbc/dialects.h"

static void upsert(weir_buffer *sql, const weir_jdbc_statement *parts) {
    weir_jdbc_insert(sql, parts);
    weir_buffer_printf(sql, " ON DUPLICATE KEY UPDATE %s%s", parts->guard,
                       parts->key_count < parts->column_count ? ", " : "");
    weir_jdbc_list_columns(sql, parts, WEIR_JDBC_OTHER_COLUMNS, "? = VALUES(?)");
}

const weir_jdbc_dialect jdbc_mysql = {
    .name = "MySQL",
    .protocol = WEIR_JDBC_MYSQL,
    .schemes = "mysql|mariadb",
    .upsert = upsert,
};
