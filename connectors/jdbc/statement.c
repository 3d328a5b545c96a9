/* What dialects put statements together with. */
#include "weir/jdbc.h"

static bool is_in_set(const weir_jdbc_column *column, weir_jdbc_column_set which) {
    return which == WEIR_JDBC_ALL_COLUMNS || column->is_key == (which == WEIR_JDBC_KEY_COLUMNS);
}

void weir_jdbc_list_columns(weir_buffer *sql, const weir_jdbc_statement *parts, weir_jdbc_column_set which,
                            const char *pattern) {
    const char *separator = "";
    for (uint32_t i = 0; i < parts->column_count; i++) {
        if (!is_in_set(&parts->columns[i], which)) continue;
        weir_buffer_append_text(sql, separator);
        separator = ", ";
        for (const char *c = pattern; *c; c++) {
            if (*c == '?')
                weir_buffer_append_text(sql, parts->columns[i].name);
            else
                weir_buffer_append_byte(sql, (uint8_t)*c);
        }
    }
}

void weir_jdbc_insert(weir_buffer *sql, const weir_jdbc_statement *parts) {
    weir_buffer_printf(sql, "INSERT INTO %s (", parts->table);
    weir_jdbc_list_columns(sql, parts, WEIR_JDBC_ALL_COLUMNS, "?");
    weir_buffer_printf(sql, ") %s", parts->rows);
}
