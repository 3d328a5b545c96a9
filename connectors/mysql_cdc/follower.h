/* Turns a stream of binlog events into the committed changes of one table, and stops at anything that would make them
 * incomplete. It touches no connection: feed it events, and whenever it has changes, release those first. */
#ifndef CONNECTORS_MYSQL_CDC_FOLLOWER_H
#define CONNECTORS_MYSQL_CDC_FOLLOWER_H

#include "connectors/mysql_cdc/hold.h"
#include "connectors/mysql_cdc/rows.h"

typedef struct {
    uint64_t name_hash, held_size;
} binlog_savepoint;

typedef struct {
    binlog_mark mark;      /* good for a checkpoint between any two calls */
    uint32_t event_time;   /* of the last transaction, in seconds since 1970; 0 once the server says it has no more */
    bool saw_opaque_write; /* another table was written in statement format, which hides what triggers did */

    const mysql_table *table;
    const char *log_name;
    binlog_position at; /* after the last event */
    uint32_t file_created;
    bool checksums;
    enum { FOLLOWER_BETWEEN, FOLLOWER_IN_STATEMENT, FOLLOWER_IN_TRANSACTION, FOLLOWER_RELEASING } state;
    bool mapped, changed; /* in this transaction: table_id is the table's; the table has rows */
    uint64_t table_id;
    binlog_savepoint *savepoints;
    size_t savepoint_count;
    binlog_hold hold;
    binlog_rows rows;
    weir_buffer scratch;
} binlog_follower;

/* Borrows table and log_name. {0} is safe to free. */
void binlog_follower_init(binlog_follower *follower, const mysql_table *table, weir_key needed, const char *log_name,
                          binlog_mark mark);
void binlog_follower_free(binlog_follower *follower);
/* Prepares for a new stream, which begins at mark.restart. */
void binlog_follower_restart(binlog_follower *follower);
weir_status binlog_follower_feed(binlog_follower *follower, weir_bytes raw_event, weir_error *err);
/* Hands over the changes of one event, and adds its size to *bytes. */
weir_status binlog_follower_release(binlog_follower *follower, binlog_listener listener, size_t *bytes,
                                    weir_error *err);

static inline bool binlog_follower_has_changes(const binlog_follower *follower) {
    return follower->state == FOLLOWER_RELEASING;
}

#endif
