/* A catalog keeps databases, tables and views outside Weir, as text. The client makes all calls, one at a time.
 *
 * A table is a list of properties, laid out as Flink's own catalogs store it. N counts from 0:
 *   schema.N.name and schema.N.data-type, and perhaps .comment, .expr, or .metadata with .virtual
 *   schema.primary-key.name and schema.primary-key.columns (a,b)
 *   schema.watermark.0.rowtime, .strategy.expr and .strategy.data-type
 *   partition.keys.N.name, and comment
 * Every other property is an option, in which ${NAME} is replaced when the table is used. The options of a catalog that
 * can only be read are taken as they are. */
#ifndef WEIR_CATALOG_H
#define WEIR_CATALOG_H

#include "weir/context.h"

typedef struct {
    const char *name, *type;
    const char *comment; /* or NULL */
} weir_view_column;

/* A database, table or view. Whoever passes one lends it for the call. */
typedef struct {
    const char *database;
    const char *name;    /* NULL for the database itself */
    const char *comment; /* or NULL */
    const weir_property *properties;
    uint32_t property_count;

    bool is_view;
    const char *query, *expanded_query; /* the second has the full name of each table */
    const weir_view_column *columns;    /* in any order */
    uint32_t column_count;

    const char *damage; /* why it cannot be used, as a phrase, or NULL. It can still be listed and dropped. */
} weir_entry;

typedef struct weir_entry_receiver weir_entry_receiver;
struct weir_entry_receiver {
    void (*take)(weir_entry_receiver *receiver, const weir_entry *entry);
};

typedef struct {
    uint32_t abi_version; /* WEIR_ABI_VERSION */
    const char *type;     /* the value of 'type' */
    const char *doc;      /* a sentence */
    /* Without 'type'. It has a row 'default-database', which is required or has a default. */
    const weir_option *options;
    bool ignores_case; /* in the names of databases, tables and views */

    /* context->table has the catalog's name and options. It writes nothing. close follows every good open, and undoes
     * what was not committed. */
    weir_status (*open)(const weir_context *context, void **catalog, weir_error *err);
    void (*close)(void *catalog);
    /* A database's tables and views or, if that is NULL, the databases. Only the names and is_view count. */
    weir_status (*list)(void *catalog, const char *database, weir_entry_receiver *receiver, weir_error *err);
    /* Passes on the entry, if there is one. */
    weir_status (*read)(void *catalog, const char *database, const char *name, weir_entry_receiver *receiver,
                        weir_error *err);

    /* The rest is NULL in a catalog that can only be read. */

    /* Refuses an entry that could not be stored whole. */
    weir_status (*check)(void *catalog, const weir_entry *entry, weir_error *err);
    /* Sets the catalog's storage up, where that is absent, and keeps other writers out until commit or close. */
    weir_status (*begin)(void *catalog, weir_error *err);
    /* Replaces an entry that was read since begin. `before` is NULL for a new one, and `after` for one to remove. */
    weir_status (*write)(void *catalog, const weir_entry *before, const weir_entry *after, weir_error *err);
    weir_status (*commit)(void *catalog, weir_error *err);
} weir_catalog;

#endif
