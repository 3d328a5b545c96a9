/* A catalog that lasts: the calls of its type, and the changes that a script has in store for it. */
#ifndef SQL_CATALOG_STORE_H
#define SQL_CATALOG_STORE_H

#include "sql/catalog_object.h"

#define MEMORY_CATALOG_TYPE "generic_in_memory"

/* It connects when it is first asked, and again after store_rest. */
typedef struct {
    const weir_catalog *type;
    ast_options written;
    weir_table table;
    weir_context context;
    void *connection;
} catalog_store;

/* Checks the options of CREATE CATALOG. The type is left NULL for a catalog in memory. The store borrows the object
 * and the settings. */
weir_status store_declare(catalog_store *s, arena *memory, const catalog_object *catalog, const weir_options *settings,
                          weir_error *err);
weir_status store_connect(catalog_store *s, weir_error *err);
void store_rest(catalog_store *s);

/* The name as the catalog will give it back. A resumed job finds its state by that. */
full_name store_spelling(const catalog_store *s, arena *memory, full_name full);
/* *out is NULL if there is none. pos is where the script names it. */
weir_status store_read(catalog_store *s, arena *memory, full_name full, weir_sql_pos pos, const catalog_object **out,
                       weir_error *err);
/* As weir_catalog has it. */
weir_status store_list(catalog_store *s, arena *memory, const char *database, weir_entry **out, uint32_t *count,
                       weir_error *err);
/* Whether the object could be stored. */
weir_status store_check(catalog_store *s, arena *memory, const catalog_object *object, weir_error *err);

/* One CREATE, DROP or ALTER. CREATE CATALOG only sets the storage up. */
typedef struct {
    catalog_store *store;
    const ast_statement *statement;
    full_name full;
    const catalog_object *before, *after; /* as the script was planned; either may be NULL */
    const weir_error *conflict;           /* why it does not fit what the catalog held then, or NULL */
} catalog_change;

/* In one transaction, on what the catalog holds now. With `lenient`, a change that has been made already is none. */
weir_status store_carry_out(const catalog_change *change, bool lenient, weir_error *err);
/* "DROP TABLE a.b.c" */
const char *change_title(arena *memory, const catalog_change *change);

weir_status reject_existing(const catalog_object *object, weir_sql_pos pos, weir_error *err);
weir_status reject_damaged(const catalog_object *object, weir_sql_pos pos, weir_error *err);
weir_status reject_full_database(const char *database, weir_sql_pos pos, weir_error *err);

#endif
