/* The frame that all binlog events share. */
#ifndef CONNECTORS_MYSQL_CDC_EVENT_H
#define CONNECTORS_MYSQL_CDC_EVENT_H

#include "weir/memory.h"

typedef enum {
    BINLOG_QUERY = 2,
    BINLOG_STOP = 3,
    BINLOG_ROTATE = 4,
    BINLOG_INTVAR = 5,
    BINLOG_APPEND_BLOCK = 9,
    BINLOG_DELETE_FILE = 11,
    BINLOG_RAND = 13,
    BINLOG_USER_VAR = 14,
    BINLOG_FORMAT = 15,
    BINLOG_XID = 16,
    BINLOG_BEGIN_LOAD = 17,
    BINLOG_EXECUTE_LOAD = 18,
    BINLOG_TABLE_MAP = 19,
    BINLOG_WRITE_ROWS = 23,
    BINLOG_UPDATE_ROWS = 24,
    BINLOG_DELETE_ROWS = 25,
    BINLOG_INCIDENT = 26,
    BINLOG_HEARTBEAT = 27,
    BINLOG_IGNORABLE = 28,
    BINLOG_ROWS_QUERY = 29,
    BINLOG_WRITE_ROWS_V2 = 30,
    BINLOG_UPDATE_ROWS_V2 = 31,
    BINLOG_DELETE_ROWS_V2 = 32,
    BINLOG_GTID = 33,
    BINLOG_ANONYMOUS_GTID = 34,
    BINLOG_PREVIOUS_GTIDS = 35,
    BINLOG_TRANSACTION_CONTEXT = 36,
    BINLOG_VIEW_CHANGE = 37,
    BINLOG_XA_PREPARE = 38,
    BINLOG_PARTIAL_UPDATE_ROWS = 39,
    BINLOG_PAYLOAD = 40,
    BINLOG_HEARTBEAT_V2 = 41,
    BINLOG_TAGGED_GTID = 42,
    /* From here on, MariaDB's own. */
    BINLOG_ANNOTATE_ROWS = 160,
    BINLOG_CHECKPOINT = 161,
    BINLOG_MARIADB_GTID = 162,
    BINLOG_GTID_LIST = 163,
    BINLOG_START_ENCRYPTION = 164,
    BINLOG_QUERY_COMPRESSED = 165,
    BINLOG_WRITE_ROWS_COMPRESSED = 166,
    BINLOG_UPDATE_ROWS_COMPRESSED = 167,
    BINLOG_DELETE_ROWS_COMPRESSED = 168,
} binlog_event_type;

enum { BINLOG_TABLE_ID_BYTES = 6, BINLOG_HEADER_BYTES = 19, BINLOG_FLAG_IGNORABLE = 0x80 };

typedef struct {
    binlog_event_type type;
    uint32_t timestamp; /* seconds since 1970 */
    uint32_t server_id;
    uint32_t end; /* the low bits of the offset after it, or 0 if the server made it up for this connection */
    uint16_t flags;
    weir_bytes body; /* without the checksum */
} binlog_event;

/* What the format event says of the server that wrote a file. */
typedef struct {
    bool is_mariadb;
    long major_version;
} binlog_writer;

binlog_writer binlog_writer_of(const binlog_event *format);
/* *checksums says whether events end in one, and is updated by the format event that heads each file. */
weir_status binlog_event_parse(weir_bytes raw, bool *checksums, binlog_event *event, weir_error *err);
/* Replaces the compressed tail of an event with a view of its plain form in scratch. */
weir_status binlog_event_inflate(weir_bytes *data, weir_buffer *scratch, weir_error *err);
/* Calls take with each event of a transaction that MySQL has compressed, which are in memory one at a time. */
weir_status binlog_event_unpack_payload(weir_bytes body,
                                        weir_status (*take)(void *, const binlog_event *, weir_error *), void *user,
                                        weir_error *err);
/* Fails for an event that passed its checksum, or has none, and still makes no sense. */
weir_status binlog_event_malformed(const char *what, weir_error *err);

#endif
