/* A session's catalogs, as the script has left them so far. A whole script is planned before any of it runs, so what
 * it changes in a catalog that lasts is first kept here, where it hides what is stored. A catalog in memory is the same
 * with nothing stored. */
#ifndef SQL_CATALOG_H
#define SQL_CATALOG_H

#include "common/names.h"
#include "sql/catalog_store.h"

#define CATALOG_NAME "default_catalog"
#define DATABASE_NAME "default_database"

/* What the session has made of a catalog, database, table or view. */
typedef struct catalog_node {
    const catalog_object *object; /* NULL if it is dropped, or as it is stored */
    bool is_changed;
    bool is_new; /* so nothing that is stored is within it */
    name_table children;
    catalog_store *store; /* of a catalog */
} catalog_node;

typedef struct {
    arena *memory; /* lasts as long as the session */
    const weir_options *settings;
    name_table catalogs;  /* of catalog_node */
    name_table temporary; /* by quoted full name, of catalog_object */
    full_name current;
} catalog_set;

void catalogs_init(catalog_set *set, arena *memory, const weir_options *settings);
/* Closes the connections. */
void catalogs_rest(catalog_set *set);
/* Once the changes are carried out, or given up: lets what is stored show again. */
void catalogs_settle(catalog_set *set);

/* Completes a name with the current catalog and database. */
full_name catalogs_qualify(full_name current, ast_object kind, const ast_path *path);
/* NULL for a catalog in memory, and for none. */
catalog_store *catalogs_store(const catalog_set *set, const char *catalog);
const char *catalogs_default_database(const catalog_set *set, const char *catalog);

/* What is not temporary. *out is NULL if there is none, and may be in memory. pos is where the script names it. */
weir_status catalogs_get(catalog_set *set, arena *memory, full_name full, weir_sql_pos pos, const catalog_object **out,
                         weir_error *err);
const catalog_object *catalogs_get_temporary(const catalog_set *set, arena *memory, full_name full);
/* For use: a temporary table hides another, and one that is missing or damaged is an error. */
weir_status catalogs_find(catalog_set *set, arena *memory, ast_object kind, full_name full, weir_sql_pos pos,
                          const catalog_object **out, weir_error *err);
/* Says which part of the name is unknown. */
weir_status catalogs_reject_unknown(catalog_set *set, arena *memory, ast_object kind, full_name full, weir_sql_pos pos,
                                    weir_error *err);

/* Borrows the object, which is NULL to drop what has that name. Its catalog exists. */
void catalogs_put(catalog_set *set, full_name full, const catalog_object *object, bool is_new);
void catalogs_put_temporary(catalog_set *set, full_name full, const catalog_object *object);
/* Adds a catalog, or gives one other options. */
weir_status catalogs_declare(catalog_set *set, const catalog_object *catalog, weir_error *err);

typedef struct {
    const char *name;
    bool is_view;
} listed_name;

/* What is within the named catalog or database or, for {0}, the catalogs. Sorted, temporary ones included. */
weir_status catalogs_list(catalog_set *set, arena *memory, full_name within, listed_name **out, uint32_t *count,
                          weir_error *err);

#endif
