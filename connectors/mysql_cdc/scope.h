/* Which tables a source captures, and what it needs of them.
 * 'database-name' and 'table-name' are regular expressions that match whole names in any letter case. */
#ifndef CONNECTORS_MYSQL_CDC_SCOPE_H
#define CONNECTORS_MYSQL_CDC_SCOPE_H

#include "connectors/mysql_cdc/config.h"

/* Borrows the config and the table. {0} is safe to close, and matches nothing. */
typedef struct {
    const cdc_config *config;
    const weir_table *declared;
    struct pcre2_real_code_8 *database, *table, *both; /* NULL for a text that is no expression */
} cdc_scope;

cdc_scope cdc_scope_open(const cdc_config *config, const weir_table *declared);
void cdc_scope_close(cdc_scope *scope);
/* An option that is a name as it stands, such as pay$roll, matches that too. */
bool cdc_scope_has_database(const cdc_scope *scope, const char *database);
bool cdc_scope_has_table(const cdc_scope *scope, const char *database, const char *name);
/* Whether it is the copy that a tool such as gh-ost builds of a captured table, to swap it in. */
bool cdc_scope_has_shadow(const cdc_scope *scope, const char *database, const char *name);
/* The field that reads a column of this name, or NULL. */
const weir_field *cdc_scope_field(const cdc_scope *scope, const char *column);

/* Whether such a tool gives this name to its copy of `table`, and to the old table. */
bool cdc_is_shadow_name(const char *name, const char *table);
bool cdc_is_retired_name(const char *name, const char *table);

#endif
