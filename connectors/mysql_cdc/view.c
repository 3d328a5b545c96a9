#include "connectors/mysql_cdc/view.h"

#include <mysqld_error.h>

/* Touching the table takes its metadata lock until the transaction ends. That blocks no reader or writer. */
static weir_status begin(mysql_client *client, const mysql_table *table, weir_error *err) {
    for (bool waited = false;; waited = true) {
        weir_status status = mysql_client_query(client, err,
                                                "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT; "
                                                "SET STATEMENT lock_wait_timeout = 1 FOR SELECT 1 FROM %s LIMIT 0",
                                                table->sql);
        if (status != WEIR_UNAVAILABLE || client->error != ER_LOCK_WAIT_TIMEOUT) {
            if (waited) weir_set_waiting(client->context, NULL);
            return status;
        }
        char *reason = weir_format("waiting for another session's lock on table %s", table->sql);
        weir_set_waiting(client->context, reason);
        free(reason);
    }
}

/* Not SHOW MASTER STATUS, which may count transactions that the view cannot see yet. */
static weir_status read_position(mysql_client *client, const char *log_name, binlog_position *position,
                                 weir_error *err) {
    MYSQL_ROW file, offset;
    WEIR_TRY(mysql_client_query(client, err, "SHOW STATUS LIKE 'binlog\\_snapshot\\_%%'"));
    WEIR_TRY(mysql_client_expect_row(client, &file, err));
    WEIR_TRY(mysql_client_expect_row(client, &offset, err));
    position->offset = strtoull(offset[1], NULL, 10);
    return binlog_file_number(weir_bytes_of(file[1]), log_name, &position->file, err);
}

weir_status cdc_view_open(mysql_client *client, const cdc_work *work, binlog_position *position, weir_error *err) {
    const mysql_column *changed;
    WEIR_TRY(mysql_client_connect(client, err));
    WEIR_TRY(begin(client, &work->table, err));
    WEIR_TRY(read_position(client, work->log_name, position, err));
    WEIR_TRY(mysql_table_find_change(&work->table, client, &changed, err));
    if (!changed) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0},
                   "table %s was altered during its snapshot: column \"%s\" of type %s has changed or moved",
                   work->table.sql, changed->name, changed->type);
    return binlog_hint_start_anew(err, "Make the declaration fit the new table.");
}

weir_status cdc_view_close(mysql_client *client, weir_error *err) {
    return mysql_client_query(client, err, "COMMIT");
}
