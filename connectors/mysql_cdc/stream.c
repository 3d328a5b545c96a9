#include "connectors/mysql_cdc/stream.h"

#include <mysqld_error.h>

#include "common/scan.h"

enum { MIN_SILENCE_MS = 3000 };

/* Without the capability MariaDB would send its GTID events as plain BEGINs. The heartbeat is in nanoseconds. */
static const char replica_sql[] =
    "SET @master_binlog_checksum = 'CRC32', @mariadb_slave_capability = 4, @master_heartbeat_period = 1000000000";

void binlog_stream_init(binlog_stream *stream, const weir_context *context, const mysql_endpoint *endpoint,
                        const cdc_work *work, weir_key needed, uint32_t server_id) {
    *stream = (binlog_stream){
        .endpoint = *endpoint, .client = {.context = context, .endpoint = &stream->endpoint}, .server_id = server_id};
    stream->endpoint.session_sql = replica_sql;
    stream->endpoint.read_timeout_ms = WEIR_MAX(endpoint->connect_timeout_ms, MIN_SILENCE_MS);
    binlog_follower_init(&stream->follower, &work->table, needed, work->log_name, work->mark);
}

void binlog_stream_close(binlog_stream *stream) {
    mysql_client_close(&stream->client);
    binlog_follower_free(&stream->follower);
    *stream = (binlog_stream){0};
}

static void append_little_endian(weir_buffer *out, uint64_t value, int size) {
    for (int i = 0; i < size; i++) weir_buffer_append_byte(out, (uint8_t)(value >> 8 * i));
}

static weir_status open_stream(binlog_stream *stream, weir_error *err) {
    binlog_follower *follower = &stream->follower;
    WEIR_TRY(mysql_client_connect(&stream->client, err));
    binlog_follower_restart(follower);
    stream->opened_at = follower->mark.done;
    weir_buffer request = {0};
    append_little_endian(&request, follower->mark.restart.offset, 4);
    append_little_endian(&request, stream->server_id == 0, 2); /* the flag to stop at the log's end */
    append_little_endian(&request, stream->server_id, 4);
    weir_buffer_append_text(&request, binlog_file_name(follower->log_name, follower->mark.restart.file).text);
    weir_status status = mysql_client_send(&stream->client, COM_BINLOG_DUMP, weir_buffer_view(&request), err);
    weir_buffer_free(&request);
    return status;
}

static weir_status explain_purge(binlog_stream *stream, weir_error *err) {
    mysql_client *client = &stream->client;
    MYSQL_ROW oldest;
    mysql_client_close(client);
    WEIR_TRY(mysql_client_connect(client, err));
    WEIR_TRY(mysql_client_query(client, err, "SHOW BINARY LOGS"));
    WEIR_TRY(mysql_client_expect_row(client, &oldest, err));
    const binlog_follower *follower = &stream->follower;
    weir_error_set(err, (weir_sql_pos){0},
                   "cannot follow table %s from %s: the server no longer has that file, and its oldest is %s",
                   follower->table->sql, binlog_position_text(follower->log_name, follower->mark.restart).text,
                   oldest[0]);
    return binlog_hint_start_anew(
        err, "The changes in between are lost to the job: raise binlog_expire_logs_seconds to outlast its pauses.");
}

static weir_status explain_failure(binlog_stream *stream, weir_status status, weir_error *err) {
    const binlog_follower *follower = &stream->follower;
    if (status != WEIR_INVALID) return status;
    switch (stream->client.error) {
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_ERROR:
        weir_error_prefix(err, "cannot read the binlog");
        weir_hint(err, "Run GRANT REPLICATION SLAVE ON *.* TO this user.");
        return status;
    case ER_SLAVE_SAME_ID:
        weir_error_set(err, (weir_sql_pos){0}, "another reader of the binlog took server id %u from that of table %s",
                       stream->server_id, follower->table->sql);
        weir_hint(err, "Give each table and replica a 'server-id' of its own, or leave the option out.");
        return status;
    case ER_MASTER_FATAL_ERROR_READING_BINLOG:
        if (strstr(err->message, "Could not find first log file")) return explain_purge(stream, err);
        weir_error_prefix(err, "cannot follow table %s from %s", follower->table->sql,
                          binlog_position_text(follower->log_name, follower->mark.restart).text);
        return binlog_hint_start_anew(err, "The server's log was reset or cut short, or this is another server.");
    default: return status;
    }
}

/* A stream without a server id ends where the log did a moment ago, and the next step opens another. */
static weir_status on_end(binlog_stream *stream, weir_error *err) {
    mysql_client_close(&stream->client);
    if (stream->server_id == 0 && binlog_is_before(stream->opened_at, stream->follower.mark.done)) return WEIR_OK;
    return weir_fail(err, WEIR_UNAVAILABLE, "the MySQL server at %s:%u stopped sending its binlog",
                     stream->endpoint.host, stream->endpoint.port);
}

bool binlog_stream_is_ready(const binlog_stream *stream) {
    return binlog_follower_has_changes(&stream->follower) || !stream->client.handle ||
           mysql_client_has_input(&stream->client);
}

weir_status binlog_stream_step(binlog_stream *stream, binlog_listener listener, size_t *bytes, weir_error *err) {
    binlog_follower *follower = &stream->follower;
    if (binlog_follower_has_changes(follower)) return binlog_follower_release(follower, listener, bytes, err);
    if (!stream->client.handle) WEIR_TRY(open_stream(stream, err));
    weir_bytes packet;
    WEIR_TRY(explain_failure(stream, mysql_client_read_packet(&stream->client, &packet, err), err));
    if (!packet.size) return on_end(stream, err);
    *bytes += packet.size;
    scan_skip(&packet, 1); /* the mark of a packet that is neither an error nor the end */
    return binlog_follower_feed(follower, packet, err);
}
