#include "connectors/mysql_cdc/origin.h"

#include "connectors/mysql_cdc/view.h"

enum { XA_PAUSE_MS = 50, XA_PATIENCE_MS = 10000 };

/* Lists the prepared XA transactions, each between line feeds. If `among` is given, only those that are in it. */
static weir_status list_prepared(mysql_client *client, const char *among, arena *memory, const char **list,
                                 weir_error *err) {
    enum { XID = 3 };
    WEIR_TRY(mysql_client_query(client, err, "XA RECOVER FORMAT = 'SQL'"));
    *list = "";
    for (MYSQL_ROW row; (row = mysql_client_row(client));) {
        const char *entry = arena_format(memory, "\n%s\n", row[XID]);
        if (!among || strstr(among, entry)) *list = arena_format(memory, "%s%s", *list, entry);
    }
    return WEIR_OK;
}

/* The rows of an XA transaction are logged when it is prepared. Those of one that was prepared before the job's first
 * position would be neither in the log that we read nor, until it commits, in a view. */
static weir_status outwait_prepared(mysql_client *client, cdc_work *state, weir_error *err) {
    const char *left;
    WEIR_TRY(list_prepared(client, NULL, &state->memory, &left, err));
    for (int64_t deadline_ms = weir_clock_ms() + XA_PATIENCE_MS; *left && weir_clock_ms() < deadline_ms;) {
        weir_set_waiting(client->context, "waiting for prepared XA transactions to end");
        WEIR_TRY(weir_wait(client->context, -1, 0, XA_PAUSE_MS, NULL, err));
        WEIR_TRY(list_prepared(client, left, &state->memory, &left, err));
    }
    weir_set_waiting(client->context, NULL);
    if (!*left) return WEIR_OK;
    left += strspn(left, "\n");
    weir_error_set(err, (weir_sql_pos){0},
                   "could not start on table %s: the prepared XA transaction %.*s may change it", state->table.sql,
                   (int)strcspn(left, "\n"), left);
    weir_hint(err, "End that transaction with XA COMMIT or XA ROLLBACK.");
    return WEIR_UNAVAILABLE;
}

weir_status cdc_origin_new(mysql_client *client, const cdc_config *config, cdc_work *state, cdc_table_size *size,
                           weir_error *err) {
    *state = (cdc_work){.kind = CDC_STATE_SNAPSHOT};
    WEIR_TRY(cdc_inspect(client, config, state, size, err));
    WEIR_TRY(cdc_inspect_start(client, state, err));
    if (config->follows_log) WEIR_TRY(outwait_prepared(client, state, err));
    if (config->takes_snapshot) return WEIR_OK;
    /* As if the whole table were one chunk that has just been read. */
    cdc_chunk *everything = ARENA_PUSH(&state->memory, state->chunks, state->chunk_count);
    WEIR_TRY(cdc_view_open(client, state, &everything->position, err));
    return cdc_view_close(client, err);
}

static weir_status check_fit(const cdc_work *state, const mysql_table *found, const cdc_config *config,
                             const weir_table *declared, weir_error *err) {
    if (strcmp(state->table.sql, found->sql) != 0)
        weir_error_set(err, (weir_sql_pos){0}, "the saved state of \"%s\" belongs to table %s, not to %s",
                       declared->name, state->table.sql, found->sql);
    else if (!mysql_table_key_is_declared(&state->table, declared))
        weir_error_set(err, (weir_sql_pos){0}, "the saved state of \"%s\" was made with another primary key",
                       declared->name);
    else if (state->kind != CDC_STATE_SNAPSHOT && !config->follows_log)
        weir_error_set(err, (weir_sql_pos){0}, "the saved state of \"%s\" is past the snapshot that it is to end with",
                       declared->name);
    else
        return WEIR_OK;
    return binlog_hint_start_anew(err, "To resume the job, undo that change to the script.");
}

weir_status cdc_origin_restore(mysql_client *client, const cdc_config *config, weir_bytes saved, cdc_work *state,
                               cdc_table_size *size, weir_error *err) {
    WEIR_TRY(cdc_work_unpack(saved, state, err));
    cdc_work present = {0};
    weir_status status = cdc_inspect(client, config, &present, size, err);
    if (status == WEIR_OK) status = check_fit(state, &present.table, config, client->context->table, err);
    cdc_work_free(&present);
    return status;
}
