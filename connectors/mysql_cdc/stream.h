/* A connection on which the server sends its binlog, with a follower behind it. */
#ifndef CONNECTORS_MYSQL_CDC_STREAM_H
#define CONNECTORS_MYSQL_CDC_STREAM_H

#include "connectors/mysql_cdc/follower.h"

/* About as much of the log as a reader should take between two chances for a barrier. */
#define BINLOG_STRETCH_BYTES ((size_t)2 << 20)

/* Must not move once it is set up. {0} is safe to close. */
typedef struct {
    binlog_follower follower;
    mysql_endpoint endpoint; /* its read_timeout_ms is the longest that a live server stays silent */
    mysql_client client;
    /* With an id the stream waits for new events. With 0 it disturbs no other reader, and must only be stepped towards
     * a position that is known to exist. */
    uint32_t server_id;
    bool may_move;       /* to another server, since nothing else holds positions in this one's files */
    binlog_mark arrival; /* after a move: the end of that server's log, from where its files tell the place again */
    binlog_position opened_at;
    int fruitless_opens;
} binlog_stream;

/* Connects at the first step. Borrows all that it is given. */
void binlog_stream_init(binlog_stream *stream, const weir_context *context, const cdc_scope *scope, binlog_mark *mark,
                        cdc_roster *roster);
void binlog_stream_close(binlog_stream *stream);
/* Whether a step has something to do other than wait for the server. */
bool binlog_stream_is_ready(const binlog_stream *stream);
/* Reads one event or releases one, and adds its size to *bytes. */
weir_status binlog_stream_step(binlog_stream *stream, binlog_listener listener, size_t *bytes, weir_error *err);

#endif
