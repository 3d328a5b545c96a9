/* How a table's columns are stored in row events. A table map event gives types and sizes, and by default no more, so
 * names, signedness and labels come from the table's definition, by position. */
#ifndef CONNECTORS_MYSQL_CDC_LAYOUT_H
#define CONNECTORS_MYSQL_CDC_LAYOUT_H

#include "connectors/mysql/table.h"

typedef struct {
    enum enum_field_types type;
    uint32_t size; /* in bytes: of the value or, if `counted`, of the length before it */
    bool counted, compressed;
    uint8_t digits;   /* of a DECIMAL */
    uint8_t fraction; /* the digits of it, in a DECIMAL or a time */
} binlog_field;

/* Owns its fields; {0} is valid. After the definition's columns may come the hashes that MariaDB hides. */
typedef struct {
    binlog_field *fields;
    uint32_t count;
} binlog_layout;

typedef struct {
    uint64_t id; /* by which the row events that follow name the table */
    weir_bytes database, name;
    weir_bytes columns;
} binlog_table_map;

weir_status binlog_table_map_parse(weir_bytes body, binlog_table_map *map, weir_error *err);
/* Fails if the map's columns are not the table's. */
weir_status binlog_layout_read(binlog_layout *layout, const mysql_table *table, weir_bytes columns, weir_error *err);
void binlog_layout_free(binlog_layout *layout);

#endif
