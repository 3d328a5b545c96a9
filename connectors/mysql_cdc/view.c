#include "connectors/mysql_cdc/view.h"

#include <mysqld_error.h>

#include "connectors/mysql_cdc/server.h"
#include "connectors/mysql_cdc/succession.h"

enum { RETRY_PAUSE_MS = 20, QUIET_MS = 1000, MOST_BAD_WINDOWS = 5 };

/* Touching the table takes its metadata lock until the transaction ends. That blocks no reader or writer. A view that
 * had to wait for the lock could be older than a table that was swapped in meanwhile: on MySQL its window shows that.
 */
static weir_status begin(mysql_client *client, const mysql_table *table, bool *locked_out, weir_error *err) {
    weir_status status =
        mysql_client_query(client, err,
                           "SET lock_wait_timeout = %d; SELECT 1 FROM %s LIMIT 0; "
                           "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT; SELECT 1 FROM %s LIMIT 0",
                           !mysql_client_is_mariadb(client), table->sql, table->sql);
    *locked_out = status == WEIR_UNAVAILABLE && client->error == ER_LOCK_WAIT_TIMEOUT;
    return *locked_out ? WEIR_OK : status;
}

static weir_status load_definition(cdc_view *view, cdc_output *output, const mysql_table *planned, arena *memory,
                                   weir_error *err) {
    mysql_table table = mysql_table_named(planned->database, planned->name, memory);
    table.folds_case = planned->folds_case;
    WEIR_TRY(mysql_table_load_columns(&table, &output->client, memory, err));
    WEIR_TRY(mysql_table_complete(&table, err));
    weir_status status = cdc_succeed(&output->scope, planned, &table, true, memory, err);
    if (status == WEIR_OK) status = cdc_check_key_order(planned, &table, true, err);
    if (status != WEIR_OK) weir_error_prefix(err, "table %s was altered during its snapshot", table.sql);
    WEIR_TRY(status);
    cdc_roster_free(&view->seen);
    return cdc_output_bind(output, cdc_roster_put(&view->seen, &table, CDC_CAPTURED), &view->binding, err);
}

static weir_status look_at_table(cdc_view *view, cdc_output *output, const mysql_table *planned, weir_error *err) {
    uint64_t hash;
    WEIR_TRY(mysql_table_hash_now(planned, &output->client, &hash, err));
    if (hash == view->hash && cdc_roster_find(&view->seen, planned->database, planned->name)) return WEIR_OK;
    view->hash = hash;
    arena scratch = {0};
    weir_status status = load_definition(view, output, planned, &scratch, err);
    arena_release(&scratch);
    return status;
}

typedef struct {
    const char *obstacle; /* to the last try, or NULL */
    int bad_windows;
} tries;

static weir_status try_view(cdc_view *view, cdc_output *output, const cdc_work *work, uint32_t chunk, tries *t,
                            weir_error *err) {
    mysql_client *client = &output->client;
    const mysql_table *planned = &work->tables[work->chunks[chunk].table];
    binlog_mark low, high;
    bool locked_out, usable = true;
    WEIR_TRY(mysql_client_connect(client, err));
    bool is_exact = mysql_client_is_mariadb(client);
    if (!is_exact) WEIR_TRY(cdc_server_settled_end(client, &low, err));
    WEIR_TRY(begin(client, planned, &locked_out, err));
    t->obstacle = locked_out ? "another session's lock on" : NULL;
    if (locked_out) return WEIR_OK;
    WEIR_TRY((is_exact ? cdc_server_view_position : cdc_server_log_end)(client, &high, err));
    WEIR_TRY(cdc_server_check_same(client, &work->mark, &high, err));
    view->position = high.done;
    WEIR_TRY(look_at_table(view, output, planned, err));
    cdc_overlay_free(&view->overlay);
    if (is_exact || !binlog_is_before(low.done, high.done)) return WEIR_OK;
    cdc_window window = {view->seen.entries[0], planned, cdc_work_range(work, chunk), &low, high.done};
    weir_status status = cdc_overlay_read(&view->overlay, output, &window, &usable, err);
    /* Rows that cannot be read may have come just before an ALTER. If not, the log's reader will stop at them. */
    if (status != WEIR_INVALID || ++t->bad_windows > MOST_BAD_WINDOWS) WEIR_TRY(status);
    if (status != WEIR_OK || !usable) t->obstacle = "a moment with fewer changes to";
    return WEIR_OK;
}

weir_status cdc_view_open(cdc_view *view, cdc_output *output, const cdc_work *work, uint32_t chunk, weir_error *err) {
    int64_t quiet_until_ms = weir_clock_ms() + QUIET_MS;
    bool told = false;
    for (tries t = {0};;) {
        WEIR_TRY(try_view(view, output, work, chunk, &t, err));
        if (!t.obstacle) break;
        WEIR_TRY(cdc_view_close(output, err));
        told = weir_clock_ms() >= quiet_until_ms;
        char *reason = weir_format("waiting for %s table %s", t.obstacle, work->tables[work->chunks[chunk].table].sql);
        if (told) weir_set_waiting(output->context, reason);
        free(reason);
        WEIR_TRY(weir_wait(output->context, -1, 0, RETRY_PAUSE_MS, NULL, err));
    }
    if (told) weir_set_waiting(output->context, NULL);
    return WEIR_OK;
}

weir_status cdc_view_close(cdc_output *output, weir_error *err) {
    return mysql_client_query(&output->client, err, "COMMIT; SET lock_wait_timeout = DEFAULT");
}

void cdc_view_free(cdc_view *view) {
    cdc_overlay_free(&view->overlay);
    cdc_roster_free(&view->seen);
}
