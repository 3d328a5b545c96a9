/* Decodes the row events of one table. */
#ifndef CONNECTORS_MYSQL_CDC_ROWS_H
#define CONNECTORS_MYSQL_CDC_ROWS_H

#include "connectors/mysql/value.h"
#include "connectors/mysql_cdc/event.h"
#include "connectors/mysql_cdc/layout.h"
#include "connectors/mysql_cdc/position.h"

/* An insert has no row before, and a delete none after. The rows are as in mysql_binding. */
typedef struct {
    const mysql_value *before, *after;
    binlog_position position; /* the end of its event */
} binlog_change;

/* Takes each change, whose rows last until handle returns. */
typedef struct {
    weir_status (*handle)(void *user, const binlog_change *change, weir_error *err);
    void *user;
} binlog_listener;

typedef struct {
    const mysql_table *table;
    binlog_layout layout; /* the caller keeps it up with the table maps */
    uint8_t **rooms;      /* by column: NULL unless it is needed, else room for values that must be rewritten */
    mysql_value *values;  /* two rows */
    weir_buffer inflated;
    arena memory;
} binlog_rows;

/* Columns that are not needed are stepped over. */
void binlog_rows_init(binlog_rows *rows, const mysql_table *table, weir_key needed);
void binlog_rows_free(binlog_rows *rows);
bool binlog_is_rows_event(binlog_event_type type);
weir_status binlog_rows_decode(binlog_rows *rows, binlog_event_type type, weir_bytes body, binlog_position position,
                               binlog_listener listener, weir_error *err);

#endif
