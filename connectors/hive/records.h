/* What the metastore keeps, to and from Thrift. Each record remembers how it was stored, so that the fields that Weir
 * does not know survive a change. Texts live in an arena, and one that is absent is NULL. */
#ifndef CONNECTORS_HIVE_RECORDS_H
#define CONNECTORS_HIVE_RECORDS_H

#include "common/arena.h"
#include "connectors/shared/thrift.h"
#include "weir/catalog.h"

typedef struct {
    weir_view_column *items; /* with Hive's types. Only a comment may be NULL. */
    uint32_t count;
} hive_columns;

typedef struct {
    const char **items;
    uint32_t count;
} hive_texts;

typedef struct {
    hive_columns columns; /* without the partition keys */
    const char *location, *input_format, *output_format, *serde;
    weir_options serde_properties;
    bool is_bucketed, has_skew_folders;
    thrift_value stored;
} hive_storage;

typedef struct {
    const char *name, *comment, *location, *owner;
    weir_options parameters;
    thrift_value stored;
} hive_database;

typedef struct {
    const char *database, *name, *owner;
    const char *kind; /* MANAGED_TABLE, EXTERNAL_TABLE, VIRTUAL_VIEW, ...; never NULL */
    hive_storage storage;
    hive_columns keys;
    weir_options parameters;
    const char *query, *expanded_query;
    thrift_value stored;
} hive_table;

typedef struct {
    hive_texts values;
    hive_storage storage;
    weir_options parameters;
    thrift_value stored;
} hive_partition;

/* For options in an arena. It borrows the texts. A value of NULL removes the key. */
void hive_set(arena *memory, weir_options *map, const char *key, const char *value);
/* NULL if it is not there. */
const char *hive_get(const weir_options *map, const char *key);
bool hive_is_true(const weir_options *map, const char *key);

const char *hive_take_text(arena *memory, thrift_value value);
hive_texts hive_take_texts(arena *memory, thrift_value list);
hive_database hive_take_database(arena *memory, thrift_value value);
hive_table hive_take_table(arena *memory, thrift_value value);
hive_partition hive_take_partition(arena *memory, thrift_value value);

void hive_put_texts(thrift_writer *w, int id, hive_texts texts);
void hive_put_database(thrift_writer *w, int id, const hive_database *database);
void hive_put_table(thrift_writer *w, int id, const hive_table *table);
void hive_put_partition(thrift_writer *w, int id, const hive_table *table, const hive_partition *partition);

#endif
