#include "connectors/mysql_cdc/inspect.h"

#include <mysqld_error.h>

#include "connectors/mysql/quote.h"
#include "connectors/mysql_cdc/resolve.h"
#include "connectors/mysql_cdc/stream.h"
#include "connectors/mysql_cdc/view.h"

static weir_status refuse_server(const mysql_client *client, const char *fault, const char *hint, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "cannot capture changes from the server at %s:%u: %s",
                   client->endpoint->host, client->endpoint->port, fault);
    weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}

static const struct {
    const char *holds, *fault, *hint;
} requirements[] = {
    {"@@global.log_bin", "its binlog is off", "Start the server with log_bin, binlog_format = ROW and a server_id."},
    {"@@global.binlog_format = 'ROW'", "its binlog_format is not ROW",
     "Set binlog_format = ROW in the server's configuration, and reconnect the sessions that write."},
    {"@@global.binlog_row_image = 'FULL'", "its binlog_row_image is not FULL",
     "Set binlog_row_image = FULL in the server's configuration, and reconnect the sessions that write."},
    {"@@global.log_slave_updates OR (SELECT VARIABLE_VALUE = 0 FROM information_schema.GLOBAL_STATUS "
     "WHERE VARIABLE_NAME = 'SLAVES_RUNNING')",
     "it is a replica that leaves replicated changes out of its binlog",
     "Start it with log_slave_updates, or read from the primary."},
};

static weir_status check_settings(mysql_client *client, bool *folds_case, weir_error *err) {
    /* MySQL cannot tell the log position of a view, and the nearest substitute loses rows. */
    if (!mysql_client_is_mariadb(client))
        return refuse_server(client, "it is not MariaDB, and other servers are not supported yet",
                             "Use MariaDB 10.11 as the source.", err);
    weir_bytes value;
    for (size_t i = 0; i < WEIR_COUNT(requirements); i++) {
        WEIR_TRY(mysql_client_query(client, err, "SELECT %s", requirements[i].holds));
        WEIR_TRY(mysql_client_expect_value(client, &value, err));
        if (!weir_bytes_equal(value, weir_bytes_of("1")))
            return refuse_server(client, requirements[i].fault, requirements[i].hint, err);
    }
    WEIR_TRY(mysql_client_query(client, err, "SELECT @@lower_case_table_names"));
    WEIR_TRY(mysql_client_expect_value(client, &value, err));
    *folds_case = !weir_bytes_equal(value, weir_bytes_of("0"));
    return WEIR_OK;
}

static bool lists_database(const char *list, const mysql_table *table) {
    for (size_t size; *list; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        if (mysql_names_equal((weir_bytes){(const uint8_t *)list, size}, table->database, table->folds_case))
            return true;
    }
    return false;
}

static weir_status check_log(mysql_client *client, cdc_work *work, weir_error *err) {
    enum { FILE_NAME, OFFSET, DO_DB, IGNORE_DB };
    weir_status status = mysql_client_query(client, err, "SHOW MASTER STATUS");
    if (status == WEIR_INVALID) weir_hint(err, "Run GRANT REPLICATION CLIENT ON *.* TO this user.");
    WEIR_TRY(status);
    MYSQL_ROW row;
    WEIR_TRY(mysql_client_expect_row(client, &row, err));
    weir_bytes log_name;
    uint32_t number;
    if (!binlog_parse_file(weir_bytes_of(row[FILE_NAME]), &log_name, &number))
        return refuse_server(client, "its binlog files are not numbered", "Check the server's log_bin setting.", err);
    work->log_name = arena_copy(&work->memory, log_name.data, log_name.size);
    if (row[DO_DB][0] ? lists_database(row[DO_DB], &work->table) : !lists_database(row[IGNORE_DB], &work->table))
        return WEIR_OK;
    return refuse_server(client,
                         arena_format(&work->memory, "its binlog leaves out database `%s`", work->table.database),
                         "Change binlog_do_db or binlog_ignore_db, and restart the server.", err);
}

static weir_status check_access(mysql_client *client, const mysql_table *table, weir_error *err) {
    weir_status status = mysql_client_query(client, err, "SELECT * FROM %s LIMIT 0", table->sql);
    if (status == WEIR_INVALID &&
        (client->error == ER_TABLEACCESS_DENIED_ERROR || client->error == ER_COLUMNACCESS_DENIED_ERROR))
        weir_hint(err, "Run GRANT SELECT ON %s TO this user.", table->sql);
    return status;
}

static weir_status check_storage(mysql_client *client, cdc_work *work, cdc_table_size *size, weir_error *err) {
    enum { TYPE, ENGINE, ROWS, ROW_BYTES };
    const mysql_table *table = &work->table;
    MYSQL_ROW row;
    WEIR_TRY(mysql_client_query(
        client, err,
        "SELECT TABLE_TYPE, IFNULL(ENGINE, ''), IFNULL(TABLE_ROWS, 0), IFNULL(AVG_ROW_LENGTH, 0) "
        "FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s",
        mysql_quote_text(&work->memory, table->database), mysql_quote_text(&work->memory, table->name)));
    WEIR_TRY(mysql_client_expect_row(client, &row, err));
    *size = (cdc_table_size){strtoull(row[ROWS], NULL, 10), strtoull(row[ROW_BYTES], NULL, 10)};
    if (strcmp(row[TYPE], "BASE TABLE") != 0) {
        weir_error_set(err, (weir_sql_pos){0}, "cannot capture %s, whose type is %s", table->sql, row[TYPE]);
        weir_hint(err, "Name an ordinary table.");
        return WEIR_INVALID;
    }
    if (strcmp(row[ENGINE], "InnoDB") == 0) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "cannot capture table %s: its engine %s offers no consistent snapshot",
                   table->sql, row[ENGINE]);
    weir_hint(err, "Run ALTER TABLE %s ENGINE = InnoDB.", table->sql);
    return WEIR_INVALID;
}

weir_status cdc_inspect(mysql_client *client, const cdc_config *config, cdc_work *work, cdc_table_size *size,
                        weir_error *err) {
    bool folds_case = false;
    WEIR_TRY(mysql_client_connect(client, err));
    WEIR_TRY(check_settings(client, &folds_case, err));
    WEIR_TRY(cdc_resolve(client, config, &work->memory, &work->table, err));
    work->table.folds_case = folds_case;
    WEIR_TRY(check_access(client, &work->table, err));
    WEIR_TRY(check_storage(client, work, size, err));
    return check_log(client, work, err);
}

/* A stream begins with its file's format event, before any transaction. */
static weir_status try_stream(const mysql_client *client, cdc_work *work, weir_error *err) {
    binlog_stream stream;
    binlog_stream_init(&stream, client->context, client->endpoint, work, (weir_key){0}, 0);
    weir_status status = WEIR_OK;
    size_t bytes = 0;
    while (status == WEIR_OK && !stream.follower.mark.file_created && !binlog_follower_has_changes(&stream.follower))
        status = binlog_stream_step(&stream, (binlog_listener){0}, &bytes, err);
    work->mark.file_created = stream.follower.mark.file_created;
    binlog_stream_close(&stream);
    return status;
}

weir_status cdc_inspect_start(mysql_client *client, cdc_work *work, weir_error *err) {
    WEIR_TRY(mysql_table_load_columns(&work->table, client, &work->memory, err));
    WEIR_TRY(mysql_table_complete(&work->table, client, &work->memory, err));
    WEIR_TRY(mysql_table_load_key(&work->table, client, client->context->table, &work->memory, err));
    WEIR_TRY(cdc_view_open(client, work, &work->mark.restart, err));
    WEIR_TRY(cdc_view_close(client, err));
    work->mark.done = work->mark.restart;
    return try_stream(client, work, err);
}
