#include "database.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <stdio.h>

/* The library's first use must not come from two threads at once. */
__attribute__((constructor)) static void start_library(void) {
    mysql_library_init(0, NULL, NULL);
}

typedef struct {
    char host[256], port[6], name[65];
} location;

static weir_status read_url(const weir_context *context, location *out, weir_error *err) {
    const char *url = weir_option_text(&context->table->options, "url");
    int end = 0;
    sscanf(url, "jdbc:mysql://%255[^:/]:%5[0-9]/%64[^?]%n", out->host, out->port, out->name, &end);
    if (end && !url[end]) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "cannot read the URL of table \"%s\"", context->table->name);
    weir_hint(err, "Write jdbc:mysql://host:port/database, with no parameters.");
    return WEIR_INVALID;
}

weir_status database_check_url(const weir_context *context, weir_error *err) {
    return read_url(context, &(location){0}, err);
}

/* The status tells the engine whether to restart the job or to end it. */
static weir_status fail(const database *db, weir_error *err) {
    if (weir_cancelled(db->context)) return weir_fail(err, WEIR_CANCELLED, "cancelled");
    unsigned code = mysql_errno(db->handle);
    bool may_pass = (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) || code == ER_LOCK_DEADLOCK ||
                    code == ER_LOCK_WAIT_TIMEOUT || code == ER_SERVER_SHUTDOWN || code == ER_CONNECTION_KILLED;
    weir_error_set(err, (weir_sql_pos){0}, "%s use table \"%s\": %s", may_pass ? "could not" : "cannot",
                   db->context->table->name, mysql_error(db->handle));
    weir_hint(err, "Check the table's options and columns against the server.");
    return may_pass ? WEIR_UNAVAILABLE : WEIR_INVALID;
}

weir_status database_open(database *db, const weir_context *context, weir_error *err) {
    const weir_options *options = &context->table->options;
    *db = (database){.context = context, .handle = mysql_init(NULL), .watch = -1};
    location at;
    WEIR_TRY(read_url(context, &at, err));
    mysql_options(db->handle, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    mysql_options(db->handle, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){10});
    mysql_options(db->handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_options(db->handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    if (!mysql_real_connect(db->handle, at.host, weir_option_text(options, "username"),
                            weir_option_text(options, "password"), at.name, (unsigned)strtoul(at.port, NULL, 10), NULL,
                            0))
        return fail(db, err);
    /* The library blocks. With this, cancelling the job ends the call. */
    db->watch = weir_watch_socket(context, mysql_get_socket(db->handle));
    weir_buffer_append_text(&db->sql, "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', autocommit = 1");
    return database_run(db, NULL, err);
}

void database_close(database *db) {
    mysql_close(db->handle);
    weir_unwatch_socket(db->context, db->watch);
    weir_buffer_free(&db->sql);
}

void database_add_name(database *db, const char *name) {
    weir_buffer_append_byte(&db->sql, '`');
    for (const char *c = name; *c; c++) weir_buffer_append(&db->sql, *c == '`' ? "``" : c, *c == '`' ? 2 : 1);
    weir_buffer_append_byte(&db->sql, '`');
}

void database_add_table(database *db) {
    database_add_name(db, weir_option_text(&db->context->table->options, "table-name"));
}

void database_add_text(database *db, weir_bytes text) {
    weir_buffer_append_byte(&db->sql, '\'');
    char *room = (char *)weir_buffer_reserve(&db->sql, 2 * text.size + 1);
    db->sql.size += mysql_real_escape_string(db->handle, room, (const char *)text.data, text.size);
    weir_buffer_append_byte(&db->sql, '\'');
}

weir_status database_run(database *db, long long *number, weir_error *err) {
    int failed = mysql_real_query(db->handle, (const char *)db->sql.data, db->sql.size);
    db->sql.size = 0;
    if (failed) return fail(db, err);
    MYSQL_RES *result = mysql_store_result(db->handle);
    if (!result) return mysql_field_count(db->handle) ? fail(db, err) : WEIR_OK;
    MYSQL_ROW row = mysql_fetch_row(result);
    if (number && row && row[0]) *number = strtoll(row[0], NULL, 10);
    mysql_free_result(result);
    return WEIR_OK;
}
