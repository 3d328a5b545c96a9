/* The metastore's tables to and from a catalog's entries. A table of the connector `hive` is one of Hive's own. Any
 * other, and each view, is generic: as in Flink, it has no columns there, and all of it is in parameters flink.*. */
#ifndef CONNECTORS_HIVE_ENTRIES_H
#define CONNECTORS_HIVE_ENTRIES_H

#include "connectors/hive/records.h"

bool hive_kind_is_view(const char *kind);
bool hive_table_is_generic(const hive_table *table);
/* For what Hive reads too, where ${ names no variable. */
void hive_escape_variables(arena *memory, weir_options *properties);
weir_entry hive_entry_of(arena *memory, const hive_table *table);
/* `old` is the table that it replaces, or NULL. Refuses what Hive could not keep. */
weir_status hive_table_of(arena *memory, const weir_entry *entry, const hive_table *old, hive_table *out,
                          weir_error *err);

#endif
