/* The list of dialects, and what they share. */
#include <strings.h>

#include "connectors/jdbc/dialect.h"

/* The first that a server answers to is taken, so each driver's catch-all comes last. */
static const jdbc_dialect *const dialects[] = {&jdbc_opengauss, &jdbc_postgresql};

static bool is_in_set(const jdbc_column *column, jdbc_column_set which) {
    return which == JDBC_ALL_COLUMNS || column->is_key == (which == JDBC_KEY_COLUMNS);
}

void jdbc_list_columns(weir_buffer *sql, const jdbc_statement *parts, jdbc_column_set which, const char *pattern) {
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

void jdbc_insert(weir_buffer *sql, const jdbc_statement *parts) {
    weir_buffer_printf(sql, "INSERT INTO %s (", parts->table);
    jdbc_list_columns(sql, parts, JDBC_ALL_COLUMNS, "?");
    weir_buffer_printf(sql, ") %s", parts->rows);
}

weir_sql_pos jdbc_url_pos(const weir_context *context) {
    const weir_options *options = &context->table->options;
    const char *url = weir_option_text(options, "url");
    return strpbrk(url, "@=") ? (weir_sql_pos){0} : weir_option_pos(options, "url");
}

weir_status jdbc_find_driver(const weir_context *context, const jdbc_driver **out, weir_error *err) {
    const char *url = weir_option_text(&context->table->options, "url");
    for (size_t i = 0; i < WEIR_COUNT(dialects); i++) {
        *out = dialects[i]->driver;
        if ((*out)->takes_url(url)) return WEIR_OK;
    }
    weir_sql_pos pos = jdbc_url_pos(context);
    const char *table = context->table->name, *prefix = "jdbc:";
    bool is_jdbc = strncasecmp(url, prefix, strlen(prefix)) == 0;
    int length = is_jdbc ? (int)strspn(url + strlen(prefix), "abcdefghijklmnopqrstuvwxyz0123456789") : 0;
    if (length)
        weir_error_set(err, pos, "table \"%s\": cannot write to %.*s databases", table, length, url + strlen(prefix));
    else
        weir_error_set(err, pos, "table \"%s\": option 'url' is not a JDBC URL", table);
    weir_hint(err, "The URL must start with jdbc:postgresql:, jdbc:opengauss:, jdbc:gaussdb: or jdbc:gbase8c:.");
    return WEIR_INVALID;
}

static weir_status detect_dialect(jdbc_session *session, weir_error *err) {
    weir_buffer answer = {0};
    weir_status status = WEIR_OK;
    for (size_t i = 0; i < WEIR_COUNT(dialects) && status == WEIR_OK && !session->dialect; i++) {
        if (dialects[i]->driver != session->driver) continue;
        if (dialects[i]->detect) status = session->driver->query(session, dialects[i]->detect, &answer, err);
        if (!dialects[i]->detect || answer.size) session->dialect = dialects[i];
    }
    weir_buffer_free(&answer);
    if (status != WEIR_OK || session->dialect) return status;
    return weir_fail(err, WEIR_INVALID, "cannot tell which database the server is");
}

weir_status jdbc_connect(const weir_context *context, const jdbc_dialect *dialect, jdbc_session **out,
                         weir_error *err) {
    const jdbc_driver *driver = NULL;
    *out = NULL;
    WEIR_TRY(jdbc_find_driver(context, &driver, err));
    WEIR_TRY(driver->connect(context, out, err));
    (*out)->dialect = dialect;
    if (!dialect) WEIR_TRY(detect_dialect(*out, err));
    return (*out)->dialect->start_session(*out, err);
}

void jdbc_disconnect(jdbc_session *session) {
    if (session) session->driver->disconnect(session);
}
