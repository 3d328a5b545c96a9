/* The metastore's calls, in forms that versions 2 to 4 all take. What they find goes to the arena. */
#ifndef CONNECTORS_HIVE_METASTORE_H
#define CONNECTORS_HIVE_METASTORE_H

#include "connectors/hive/link.h"
#include "connectors/hive/records.h"

weir_status metastore_list_databases(hive_link *link, arena *memory, hive_texts *out, weir_error *err);
/* out->name is NULL if there is none. So too for a table. */
weir_status metastore_get_database(hive_link *link, arena *memory, const char *name, hive_database *out,
                                   weir_error *err);
weir_status metastore_create_database(hive_link *link, const hive_database *database, weir_error *err);
weir_status metastore_alter_database(hive_link *link, const hive_database *database, weir_error *err);
weir_status metastore_drop_database(hive_link *link, const char *name, weir_error *err);

/* Only their names and kinds. */
weir_status metastore_list_tables(hive_link *link, arena *memory, const char *database, hive_table **out,
                                  uint32_t *count, weir_error *err);
weir_status metastore_get_table(hive_link *link, arena *memory, const char *database, const char *name, hive_table *out,
                                weir_error *err);
weir_status metastore_create_table(hive_link *link, const hive_table *table, weir_error *err);
/* With `cascades`, the partitions get its columns too. */
weir_status metastore_alter_table(hive_link *link, const char *old_name, const hive_table *table, bool cascades,
                                  weir_error *err);
/* The metastore deletes the files, unless the table is external. */
weir_status metastore_drop_table(hive_link *link, const char *database, const char *name, weir_error *err);

/* As key=value/..., escaped. */
weir_status metastore_list_partitions(hive_link *link, arena *memory, const hive_table *table, hive_texts *out,
                                      weir_error *err);
/* Those of that list that there are, in any order. */
weir_status metastore_get_partitions(hive_link *link, arena *memory, const hive_table *table, hive_texts names,
                                     hive_partition **out, uint32_t *count, weir_error *err);
/* out->values is empty if there is none. */
weir_status metastore_get_partition(hive_link *link, arena *memory, const hive_table *table, hive_texts values,
                                    hive_partition *out, weir_error *err);
weir_status metastore_add_partition(hive_link *link, const hive_table *table, const hive_partition *partition,
                                    weir_error *err);
weir_status metastore_alter_partition(hive_link *link, const hive_table *table, const hive_partition *partition,
                                      weir_error *err);

#endif
