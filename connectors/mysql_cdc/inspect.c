#include "connectors/mysql_cdc/inspect.h"

#include "connectors/mysql_cdc/server.h"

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
};

static weir_status ask(mysql_client *client, const char *condition, bool *holds, weir_error *err) {
    weir_bytes value;
    WEIR_TRY(mysql_client_query(client, err, "SELECT %s", condition));
    WEIR_TRY(mysql_client_expect_value(client, &value, err));
    *holds = weir_bytes_equal(value, weir_bytes_of("1"));
    return WEIR_OK;
}

static weir_status check_replica(mysql_client *client, weir_error *err) {
    bool is_mariadb = mysql_client_is_mariadb(client), logs_all = false;
    bool has_new_names = !is_mariadb && mysql_get_server_version(client->handle) >= 80026;
    WEIR_TRY(ask(client, has_new_names ? "@@log_replica_updates" : "@@log_slave_updates", &logs_all, err));
    if (logs_all) return WEIR_OK;
    /* MariaDB keeps the status of its replication from a user with the usual grants. */
    WEIR_TRY(mysql_client_query(client, err, "SHOW %s",
                                is_mariadb      ? "GLOBAL STATUS WHERE Variable_name = 'Slaves_running' AND Value > 0"
                                : has_new_names ? "REPLICA STATUS"
                                                : "SLAVE STATUS"));
    if (!mysql_client_row(client)) return WEIR_OK;
    return refuse_server(client, "it is a replica that leaves replicated changes out of its binlog",
                         "Start it with log_slave_updates, or read from the primary.", err);
}

static weir_status check_settings(mysql_client *client, weir_error *err) {
    if (mysql_get_server_version(client->handle) < 50700)
        return refuse_server(client, "it is older than MySQL 5.7", "Upgrade it, or read from a newer replica.", err);
    for (size_t i = 0; i < WEIR_COUNT(requirements); i++) {
        bool holds = false;
        WEIR_TRY(ask(client, requirements[i].holds, &holds, err));
        if (!holds) return refuse_server(client, requirements[i].fault, requirements[i].hint, err);
    }
    WEIR_TRY(cdc_server_show_status(client, err)); /* for its hint: the next question needs the same privilege */
    return check_replica(client, err);
}

static bool lists_database(const char *list, const mysql_table *table) {
    for (size_t size; *list; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        if (mysql_names_equal((weir_bytes){(const uint8_t *)list, size}, table->database, table->folds_case))
            return true;
    }
    return false;
}

static weir_status check_filters(mysql_client *client, const cdc_roster *roster, weir_error *err) {
    enum { DO_DB = 2, IGNORE_DB };
    MYSQL_ROW row;
    WEIR_TRY(cdc_server_show_status(client, err));
    WEIR_TRY(mysql_client_expect_row(client, &row, err));
    for (uint32_t i = 0; i < roster->count; i++) {
        const mysql_table *table = &roster->entries[i]->table;
        if (row[DO_DB][0] ? lists_database(row[DO_DB], table) : !lists_database(row[IGNORE_DB], table)) continue;
        char *fault = weir_format("its binlog leaves out database `%s`", table->database);
        refuse_server(client, fault, "Change binlog_do_db or binlog_ignore_db, and restart the server.", err);
        free(fault);
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

weir_status cdc_inspect(mysql_client *client, const cdc_scope *scope, bool definitions, cdc_roster *roster,
                        cdc_table_size *size, weir_error *err) {
    WEIR_TRY(mysql_client_connect(client, err));
    WEIR_TRY(check_settings(client, err));
    WEIR_TRY(cdc_tables_load(client, scope, definitions, roster, size, err));
    return check_filters(client, roster, err);
}
