/* How the jdbc catalog sees a server of one protocol. */
#ifndef CONNECTORS_CATALOGS_JDBC_CATALOG_H
#define CONNECTORS_CATALOGS_JDBC_CATALOG_H

#include "connectors/jdbc/session.h"

typedef struct {
    const char *name, *type; /* the second as Flink SQL has it */
    bool not_null;
} seen_column;

typedef struct {
    const char *table_name; /* for the option of that name; NULL if there is no such table */
    seen_column *columns;
    uint32_t column_count;
    uint32_t *key, key_count;
} seen_table;

typedef struct {
    /* The databases or, with `tables`, those of the session's database. */
    weir_status (*list)(jdbc_session *session, bool tables, arena *memory, const char ***names, uint32_t *count,
                        weir_error *err);
    weir_status (*describe)(jdbc_session *session, const char *name, arena *memory, seen_table *out, weir_error *err);
} server_view;

extern const server_view mysql_view, postgres_view;

#endif
