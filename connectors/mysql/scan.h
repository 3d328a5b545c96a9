/* Streams a range of a table's rows over the binary protocol, which unlike text loses no digits of a FLOAT. */
#ifndef CONNECTORS_MYSQL_SCAN_H
#define CONNECTORS_MYSQL_SCAN_H

#include "connectors/mysql/key.h"

/* The endpoint's session_sql for a client that scans: text arrives as it is stored, CHAR without padding, and any
 * stored date can be a bound. */
#define MYSQL_SCAN_SESSION_SQL                                             \
    "SET character_set_results = NULL, sql_mode = 'ALLOW_INVALID_DATES'; " \
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"

/* {0} is closed. */
typedef struct {
    mysql_client *client;
    const mysql_table *table;
    weir_key columns;
    MYSQL_STMT *statement;
    /* After mysql_cursor_next, and until the next call. */
    bool ended;
    mysql_value *row;
    weir_bytes packet;
} mysql_cursor;

/* Runs SELECT columns FROM table, with `rest` after it. Close the cursor whether or not this succeeds. */
weir_status mysql_cursor_open(mysql_cursor *cursor, mysql_client *client, const mysql_table *table, weir_key columns,
                              const char *rest, weir_error *err);
weir_status mysql_cursor_next(mysql_cursor *cursor, weir_error *err);
/* Before the rows have ended, this closes the connection too. */
void mysql_cursor_close(mysql_cursor *cursor);

typedef struct {
    const mysql_table *table;
    weir_key columns;
    mysql_key_range range;
    uint64_t skip; /* if not 0, read only the row that follows this many in the key's order */
} mysql_scan_request;

/* Takes each row, whose values last until it returns. */
typedef weir_status mysql_row_handler(void *user, const mysql_value *row, weir_error *err);

/* If the handler fails, the connection is closed rather than read to its end. */
weir_status mysql_scan(mysql_client *client, const mysql_scan_request *request, mysql_row_handler *handle, void *user,
                       weir_error *err);

#endif
