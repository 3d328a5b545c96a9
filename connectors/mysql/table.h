/* The definition of a table on the server. Ownership: all of it lives in the arena that it was read into. */
#ifndef CONNECTORS_MYSQL_TABLE_H
#define CONNECTORS_MYSQL_TABLE_H

#include "common/pack.h"
#include "connectors/mysql/client.h"
#include "connectors/mysql/column.h"

typedef struct {
    uint32_t column;
    bool descending;
} mysql_key_part;

/* A unique index. */
typedef struct {
    const char *name;
    mysql_key_part *parts;
    uint32_t count;
    bool has_expression, has_prefix;
    bool orders; /* it is sorted, and has no NULLs in it */
} mysql_index;

typedef struct {
    const char *database, *name;
    const char *sql;     /* `database`.`name`, for messages too */
    bool folds_case;     /* the server ignores case in the names of databases and tables */
    const char *charset; /* of a column that names none; empty if that is the database's */
    mysql_column *columns;
    uint32_t column_count;
    bool hides_columns; /* the user has privileges on only some */
    /* The unique index, with no NULLs in it, by which rows are told apart and ordered. If its name is empty, the
     * key only orders: it is one column, whose values may repeat or be NULL. */
    const char *key_name;
    mysql_key_part *key;
    uint32_t key_count;
} mysql_table;

/* Starts a definition with no columns. */
mysql_table mysql_table_named(const char *database, const char *name, arena *memory);
weir_status mysql_table_load_columns(mysql_table *table, mysql_client *client, arena *memory, weir_error *err);
/* After that: makes sure that the columns are all there, in their places, and marks the labels that
 * may not be exact as unknown. */
weir_status mysql_table_complete(mysql_table *table, weir_error *err);
/* Fills in those of a column's labels that are MYSQL_UNKNOWN_LABEL, as far as rows have them. */
weir_status mysql_table_find_labels(const mysql_table *table, mysql_column *column, mysql_client *client, arena *memory,
                                    weir_error *err);
/* The primary key comes first. */
weir_status mysql_table_load_indexes(const mysql_table *table, mysql_client *client, arena *memory,
                                     mysql_index **indexes, uint32_t *count, weir_error *err);
void mysql_table_set_key(mysql_table *table, const mysql_index *index);
/* Takes the primary key if it lies within the declared key or none is declared, and else another index that does. A
 * table with no such index at all is left without a key. */
weir_status mysql_table_load_key(mysql_table *table, mysql_client *client, const weir_table *declared, arena *memory,
                                 weir_error *err);
/* Whether every column of the key is in the declared key, if there is one. */
bool mysql_table_key_is_declared(const mysql_table *table, const weir_table *declared);
/* A hash of the columns as the server has them now. */
weir_status mysql_table_hash_now(const mysql_table *table, mysql_client *client, uint64_t *hash, weir_error *err);

/* The index of a column, or -1. Like the server, it ignores case. */
int32_t mysql_table_find(const mysql_table *table, const char *column);
weir_status mysql_table_lacks_column(const mysql_table *table, const char *column, const weir_table *declared,
                                     weir_error *err);
/* Whether a name in UTF-8 is the same as another, to the server. */
bool mysql_names_equal(weir_bytes a, const char *b, bool fold_case);

static inline bool mysql_table_key_is_unique(const mysql_table *table) {
    return table->key_count && *table->key_name;
}

mysql_table mysql_table_copy(const mysql_table *table, arena *memory);
/* These leave out the table's own charset. */
void mysql_table_pack(weir_buffer *out, const mysql_table *table);
mysql_table mysql_table_unpack(unpacker *in, arena *memory);

#endif
