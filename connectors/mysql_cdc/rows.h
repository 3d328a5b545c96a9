/* Decodes row events. */
#ifndef CONNECTORS_MYSQL_CDC_ROWS_H
#define CONNECTORS_MYSQL_CDC_ROWS_H

#include "connectors/mysql/value.h"
#include "connectors/mysql_cdc/event.h"
#include "connectors/mysql_cdc/layout.h"

/* An insert has no row before, and a delete none after. The rows are as in mysql_binding. */
typedef struct {
    const mysql_value *before, *after;
} binlog_row_pair;

/* Takes each pair, whose rows last until it returns. */
typedef weir_status binlog_pair_handler(void *user, binlog_row_pair pair, weir_error *err);

/* {0} is safe to free. */
typedef struct {
    const mysql_table *table;
    binlog_writer writer;
    binlog_layout layout;
    bool *needed;        /* by column */
    mysql_value *values; /* two rows */
    weir_buffer *rooms;  /* for each of those values, if it must be rewritten */
    uint32_t capacity;   /* in columns */
    weir_buffer inflated;
} binlog_rows;

/* Prepares for the events of a table, whose map has these columns. Those that are not needed are stepped over. */
weir_status binlog_rows_begin(binlog_rows *rows, const mysql_table *table, weir_key needed, weir_bytes columns,
                              weir_error *err);
void binlog_rows_free(binlog_rows *rows);
bool binlog_is_rows_event(binlog_event_type type);
weir_status binlog_rows_decode(binlog_rows *rows, binlog_event_type type, weir_bytes body, binlog_pair_handler *handle,
                               void *user, weir_error *err);

#endif
