/* What the files of the catalog in Dinky's metadata_* tables share. The functions are members of weir_catalog. */
#ifndef CONNECTORS_CATALOGS_DINKY_H
#define CONNECTORS_CATALOGS_DINKY_H

#include "connectors/catalogs/link.h"
#include "connectors/mysql/client.h"
#include "weir/catalog.h"

#define DINKY_DEFAULT_DATABASE "default_database"
#define DINKY_QUERY "OriginalQuery"
#define DINKY_EXPANDED_QUERY "ExpandedQuery"

typedef struct {
    const char *table, *column;
    uint64_t characters, bytes;
} dinky_limit;

typedef struct {
    catalog_link link;
    mysql_client *client;
    arena memory;
    bool has_tables, in_transaction;
    dinky_limit *limits; /* of the text columns that the server has */
    uint32_t limit_count;
} dinky;

/* dinky_schema.c */
weir_status dinky_look_at_tables(dinky *d, weir_error *err);
weir_status dinky_make_tables(dinky *d, weir_error *err);
weir_status dinky_check(void *catalog, const weir_entry *entry, weir_error *err);

/* dinky_write.c */
weir_status dinky_begin(void *catalog, weir_error *err);
weir_status dinky_write(void *catalog, const weir_entry *before, const weir_entry *after, weir_error *err);
weir_status dinky_commit(void *catalog, weir_error *err);

/* The rest of a SELECT that finds the rows of that name as e. Names have no unique index, so there may be several. */
const char *dinky_rows_named(arena *memory, const char *database, const char *name);

#endif
