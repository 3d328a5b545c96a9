#include "connectors/mysql_cdc/follower.h"

#include <ctype.h>
#include <xxhash.h>

#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/statement.h"

enum { GTID_FLAGS_OFFSET = 12, GTID_STANDALONE = 1 };

void binlog_follower_init(binlog_follower *follower, const mysql_table *table, weir_key needed, const char *log_name,
                          binlog_mark mark) {
    *follower = (binlog_follower){.mark = mark, .table = table, .log_name = log_name};
    binlog_rows_init(&follower->rows, table, needed);
    binlog_follower_restart(follower);
}

static void forget_transaction(binlog_follower *follower) {
    follower->state = FOLLOWER_BETWEEN;
    follower->mapped = follower->changed = false;
    binlog_hold_truncate(&follower->hold, 0);
    free(follower->savepoints);
    follower->savepoints = NULL;
    follower->savepoint_count = 0;
}

void binlog_follower_free(binlog_follower *follower) {
    forget_transaction(follower);
    binlog_hold_free(&follower->hold);
    binlog_rows_free(&follower->rows);
    weir_buffer_free(&follower->scratch);
}

void binlog_follower_restart(binlog_follower *follower) {
    forget_transaction(follower);
    follower->at = follower->mark.restart;
    follower->file_created = follower->mark.file_created;
    follower->checksums = true; /* as the stream asks for, until a file says otherwise */
}

/* A stream cannot start beyond 4 GiB, so there the restart stays behind and `done` prevents repeats. */
static void move_mark(binlog_follower *follower) {
    binlog_mark *mark = &follower->mark;
    mark->done = binlog_later_of(mark->done, follower->at);
    if (follower->at.offset > UINT32_MAX) return;
    mark->restart = follower->at;
    mark->file_created = follower->file_created;
}

static void commit(binlog_follower *follower) {
    if (binlog_hold_size(&follower->hold))
        follower->state = FOLLOWER_RELEASING;
    else
        forget_transaction(follower);
}

/* A transaction that is still open here was cut short by a crash, and the server rolled it back. */
static weir_status on_rotate(binlog_follower *follower, const binlog_event *event, weir_error *err) {
    wire in = {.rest = event->body};
    binlog_position next = {.offset = wire_uint(&in, 8)};
    if (in.failed) return binlog_event_malformed("a change of file", err);
    WEIR_TRY(binlog_file_number(in.rest, follower->log_name, &next.file, err));
    if (next.file != follower->at.file) follower->file_created = 0;
    follower->at = next;
    forget_transaction(follower);
    return WEIR_OK;
}

static weir_status on_format(binlog_follower *follower, const binlog_event *event, weir_error *err) {
    if (follower->file_created && follower->file_created != event->timestamp) {
        weir_error_set(err, (weir_sql_pos){0}, "the file is not the one of that name that the job was reading");
        return binlog_hint_start_anew(err, "The server's log was reset, or this is another server.");
    }
    follower->file_created = event->timestamp;
    return WEIR_OK;
}

static weir_status on_gtid(binlog_follower *follower, const binlog_event *event, weir_error *err) {
    if (event->body.size <= GTID_FLAGS_OFFSET || follower->changed)
        return binlog_event_malformed("the start of a transaction", err);
    forget_transaction(follower);
    bool standalone = event->body.data[GTID_FLAGS_OFFSET] & GTID_STANDALONE;
    follower->state = standalone ? FOLLOWER_IN_STATEMENT : FOLLOWER_IN_TRANSACTION;
    follower->event_time = event->timestamp;
    return WEIR_OK;
}

static weir_status hold(binlog_follower *follower, const binlog_event *event, weir_bytes body, weir_error *err) {
    if (follower->state != FOLLOWER_IN_TRANSACTION) return binlog_event_malformed("rows outside a transaction", err);
    return binlog_hold_add(&follower->hold, (binlog_held_event){event->type, follower->at.offset, body}, err);
}

static weir_status on_table_map(binlog_follower *follower, const binlog_event *event, weir_error *err) {
    const mysql_table *table = follower->table;
    binlog_table_map map;
    WEIR_TRY(binlog_table_map_parse(event->body, &map, err));
    if (!mysql_names_equal(map.name, table->name, table->folds_case) ||
        !mysql_names_equal(map.database, table->database, table->folds_case)) {
        if (map.id == follower->table_id) follower->mapped = false;
        return WEIR_OK;
    }
    follower->mapped = true;
    follower->table_id = map.id;
    return hold(follower, event, map.columns, err);
}

static weir_status on_rows(binlog_follower *follower, const binlog_event *event, weir_error *err) {
    wire in = {.rest = event->body};
    uint64_t table_id = wire_uint(&in, BINLOG_TABLE_ID_BYTES);
    if (in.failed) return binlog_event_malformed("a row event", err);
    if (!follower->mapped || table_id != follower->table_id) return WEIR_OK;
    follower->changed = true;
    return binlog_is_before(follower->mark.done, follower->at) ? hold(follower, event, event->body, err) : WEIR_OK;
}

static weir_status on_xa_prepare(binlog_follower *follower, weir_error *err) {
    if (!follower->changed) {
        forget_transaction(follower);
        return WEIR_OK;
    }
    weir_error_set(err, (weir_sql_pos){0},
                   "the table was changed in a two-phase XA transaction, which is not supported");
    return binlog_hint_start_anew(err, "Write to the table in ordinary transactions.");
}

static uint64_t hash_savepoint(sql_name *name) {
    for (size_t i = 0; i < name->size; i++) name->data[i] = (uint8_t)tolower(name->data[i]);
    return XXH3_64bits(name->data, name->size);
}

static void set_savepoint(binlog_follower *follower, uint64_t name_hash) {
    size_t count = follower->savepoint_count;
    binlog_savepoint *savepoint = count && follower->savepoints[count - 1].name_hash == name_hash
                                      ? &follower->savepoints[count - 1]
                                      : WEIR_PUSH(follower->savepoints, follower->savepoint_count);
    *savepoint = (binlog_savepoint){name_hash, binlog_hold_size(&follower->hold)};
}

static weir_status roll_back_to(binlog_follower *follower, uint64_t name_hash, weir_error *err) {
    for (size_t count = follower->savepoint_count; count; count--) {
        if (follower->savepoints[count - 1].name_hash != name_hash) continue;
        binlog_hold_truncate(&follower->hold, follower->savepoints[count - 1].held_size);
        follower->savepoint_count = count;
        return WEIR_OK;
    }
    return follower->changed ? binlog_event_malformed("a rollback to a savepoint that the log lacks", err) : WEIR_OK;
}

static weir_status refuse(const binlog_statement *statement, const char *what, const char *hint, weir_error *err) {
    weir_bytes excerpt = binlog_statement_excerpt(statement);
    weir_error_set(err, (weir_sql_pos){0}, "%s: %.*s", what, (int)excerpt.size, (const char *)excerpt.data);
    return binlog_hint_start_anew(err, hint);
}

static weir_status on_statement(binlog_follower *follower, const binlog_event *event, weir_error *err) {
    binlog_statement statement;
    sql_name savepoint;
    WEIR_TRY(binlog_statement_parse(event, &follower->scratch, &statement, err));
    switch (binlog_statement_judge(&statement, follower->table, &savepoint)) {
    case STATEMENT_HARMLESS: break;
    case STATEMENT_COMMIT: commit(follower); break;
    case STATEMENT_ROLLBACK: forget_transaction(follower); break;
    case STATEMENT_SAVEPOINT: set_savepoint(follower, hash_savepoint(&savepoint)); break;
    case STATEMENT_ROLLBACK_TO: return roll_back_to(follower, hash_savepoint(&savepoint), err);
    case STATEMENT_WRITES_ELSEWHERE: follower->saw_opaque_write = true; break;
    case STATEMENT_WRITES:
        return refuse(&statement, "a write was logged as a statement, without its rows",
                      "Keep binlog_format = ROW in every session that writes the table.", err);
    case STATEMENT_REMOVES:
        return refuse(&statement, "the table was emptied, dropped or renamed", "The log has no rows for that.", err);
    case STATEMENT_ALTERS:
        return refuse(&statement, "the table was altered in a way that cannot be followed",
                      "Make the declaration fit the new table.", err);
    }
    if (follower->state == FOLLOWER_IN_STATEMENT) forget_transaction(follower);
    return WEIR_OK;
}

static weir_status on_other(const binlog_event *event, weir_error *err) {
    switch (event->type) {
    case BINLOG_STOP:
    case BINLOG_CHECKPOINT:
    case BINLOG_GTID_LIST:
    case BINLOG_START_ENCRYPTION:
    case BINLOG_ANNOTATE_ROWS:
    /* These only lead up to a statement, which is judged when it comes. */
    case BINLOG_INTVAR:
    case BINLOG_RAND:
    case BINLOG_USER_VAR:
    case BINLOG_BEGIN_LOAD:
    case BINLOG_APPEND_BLOCK:
    case BINLOG_DELETE_FILE: return WEIR_OK;
    case BINLOG_INCIDENT:
        weir_error_set(err, (weir_sql_pos){0}, "the server noted an incident: changes are missing from its log");
        return binlog_hint_start_anew(err, "See the server's error log for the cause.");
    default:
        if (event->flags & BINLOG_FLAG_IGNORABLE) return WEIR_OK;
        weir_error_set(err, (weir_sql_pos){0}, "an event is of type %d, which is not supported", (int)event->type);
        weir_hint(err, "Resume the job with a release of Weir that supports this server.");
        return WEIR_INVALID;
    }
}

static weir_status on_event(binlog_follower *follower, const binlog_event *event, weir_error *err) {
    switch (event->type) {
    case BINLOG_ROTATE: return on_rotate(follower, event, err);
    case BINLOG_FORMAT: return on_format(follower, event, err);
    case BINLOG_MARIADB_GTID: return on_gtid(follower, event, err);
    case BINLOG_TABLE_MAP: return on_table_map(follower, event, err);
    case BINLOG_XID: commit(follower); return WEIR_OK;
    case BINLOG_XA_PREPARE: return on_xa_prepare(follower, err);
    case BINLOG_QUERY:
    case BINLOG_QUERY_COMPRESSED:
    case BINLOG_EXECUTE_LOAD: return on_statement(follower, event, err);
    default: return binlog_is_rows_event(event->type) ? on_rows(follower, event, err) : on_other(event, err);
    }
}

static weir_status take_event(binlog_follower *follower, weir_bytes raw_event, weir_error *err) {
    binlog_event event;
    WEIR_TRY(binlog_event_parse(raw_event, &follower->checksums, &event, err));
    if (event.type == BINLOG_HEARTBEAT) {
        follower->event_time = 0;
        return WEIR_OK;
    }
    /* By difference, which is right when the 32 bits wrap, and when the server leaves out events that we do not need.
     * The events that head a file are sent again, with their own offsets or none, when a stream starts inside it. */
    bool heads_file =
        event.type == BINLOG_ROTATE || event.type == BINLOG_FORMAT || event.type == BINLOG_START_ENCRYPTION;
    if (!heads_file && (event.end || follower->state != FOLLOWER_BETWEEN))
        follower->at.offset += (uint32_t)(event.end - (uint32_t)follower->at.offset);
    WEIR_TRY(on_event(follower, &event, err));
    if (follower->state == FOLLOWER_BETWEEN) move_mark(follower);
    return WEIR_OK;
}

static weir_status locate_failure(const binlog_follower *follower, binlog_position position, weir_status status,
                                  weir_error *err) {
    if (status == WEIR_INVALID)
        weir_error_prefix(err, "cannot follow table %s at %s", follower->table->sql,
                          binlog_position_text(follower->log_name, position).text);
    return status;
}

weir_status binlog_follower_feed(binlog_follower *follower, weir_bytes raw_event, weir_error *err) {
    binlog_position start = follower->at;
    return locate_failure(follower, start, take_event(follower, raw_event, err), err);
}

weir_status binlog_follower_release(binlog_follower *follower, binlog_listener listener, size_t *bytes,
                                    weir_error *err) {
    binlog_held_event event;
    WEIR_TRY(binlog_hold_take(&follower->hold, &event, err));
    *bytes += event.body.size;
    binlog_position end = {follower->at.file, event.end};
    weir_status status = event.type == BINLOG_TABLE_MAP
                             ? binlog_layout_read(&follower->rows.layout, follower->table, event.body, err)
                             : binlog_rows_decode(&follower->rows, event.type, event.body, end, listener, err);
    WEIR_TRY(locate_failure(follower, end, status, err));
    follower->mark.done = binlog_later_of(follower->mark.done, end);
    if (binlog_hold_size(&follower->hold)) return WEIR_OK;
    forget_transaction(follower);
    move_mark(follower);
    return WEIR_OK;
}
