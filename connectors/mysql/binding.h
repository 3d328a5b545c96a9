/* Ties declared columns to the server's by name, and turns the server's rows into batches.
 *
 * A row is an array of mysql_value with a place for every column of the table. Only the needed ones are filled. */
#ifndef CONNECTORS_MYSQL_BINDING_H
#define CONNECTORS_MYSQL_BINDING_H

#include "connectors/mysql/convert.h"
#include "connectors/mysql/table.h"

#define MYSQL_NO_SOURCE UINT32_MAX

/* Must not move once it is open. {0} is safe to close. */
typedef struct {
    const weir_context *context;
    const mysql_table *table;
    weir_schema schema;
    mysql_conversion *conversions; /* one for each field of schema */
    uint32_t *sources;             /* for each field, its column of the table, or MYSQL_NO_SOURCE for metadata */
    weir_key needed;               /* the sources and the table's key, each once, in the table's order */
    arena memory;
    weir_buffer scratch;
    const char *fault; /* of the last row that did not convert */
    uint32_t faulty_field;
} mysql_binding;

/* Binds schema, which is all or some of the columns of the context's table. Borrows table and schema. The client is
 * used only for a character set other than UTF-8. */
weir_status mysql_binding_open(mysql_binding *binding, mysql_client *client, const mysql_table *table,
                               weir_schema schema, const weir_zone *zone, weir_error *err);
void mysql_binding_close(mysql_binding *binding);
/* False, with the batch as it was, if a declared column cannot hold its value. Metadata is the caller's to append
 * first. */
bool mysql_binding_append(mysql_binding *binding, const mysql_value *row, weir_row_kind kind, weir_batch *batch);
/* A copy of the needed values. Adds its size to *bytes. */
mysql_value *mysql_binding_keep(const mysql_binding *binding, const mysql_value *row, arena *memory, size_t *bytes);
/* After an append has failed: gives the row to weir_refuse_row, naming column and key. */
weir_status mysql_binding_refuse(const mysql_binding *binding, const mysql_value *row, weir_row_kind kind,
                                 weir_error *err);

#endif
