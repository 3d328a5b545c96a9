/* Values of a table's key, and their order, which is that of its index on the server.
 * A key is an array with a mysql_value for each of the table's key parts. */
#ifndef CONNECTORS_MYSQL_KEY_H
#define CONNECTORS_MYSQL_KEY_H

#include "connectors/mysql/table.h"
#include "connectors/mysql/value.h"

/* From start up to but not including end. NULL leaves a side open. A key that is NULL comes before all. */
typedef struct {
    const mysql_value *start, *end;
} mysql_key_range;

/* A copy of a row's key. */
mysql_value *mysql_key_of(const mysql_table *table, const mysql_value *row, arena *memory);
/* These two also take and give NULL. */
void mysql_key_pack(weir_buffer *out, const mysql_table *table, const mysql_value *key);
mysql_value *mysql_key_unpack(unpacker *in, const mysql_table *table, arena *memory);

/* A condition for the keys after a bound if it is a start, and else for those before it. */
void mysql_key_write_bound(weir_buffer *sql, const mysql_table *table, const mysql_value *bound, bool is_start,
                           bool inclusive);
void mysql_key_write_condition(weir_buffer *sql, const mysql_table *table, mysql_key_range range);
void mysql_key_write_order(weir_buffer *sql, const mysql_table *table, bool backwards); /* " ORDER BY ..." */

typedef struct {
    const mysql_value *key;
    uint32_t place; /* the answer: how many of the bounds are at or before the key */
    uint32_t limit;
} mysql_key_search;

/* Places keys among rising bounds. Only the server knows its collations, so a key with text in it costs a query for
 * each halving of the bounds: ask for many keys at once. Other keys need no connection. */
weir_status mysql_key_locate(mysql_client *client, const mysql_table *table, const mysql_value *const *bounds,
                             uint32_t bound_count, mysql_key_search *searches, size_t count, weir_error *err);

#endif
