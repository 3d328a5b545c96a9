#include "connectors/mysql_cdc/layout.h"

#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/event.h"
#include "connectors/mysql_cdc/position.h"
#include "connectors/mysql_cdc/stored.h"

enum { TYPE_BLOB_COMPRESSED = 140, TYPE_VARCHAR_COMPRESSED = 141, TYPE_VECTOR = 242, MAX_FRACTION_DIGITS = 6 };

weir_status binlog_table_map_parse(weir_bytes body, binlog_table_map *map, weir_error *err) {
    wire in = {.rest = body};
    map->id = wire_uint(&in, BINLOG_TABLE_ID_BYTES);
    wire_uint(&in, 2); /* flags */
    map->database = wire_bytes(&in, wire_uint(&in, 1));
    wire_uint(&in, 1); /* each name ends in a NUL */
    map->name = wire_bytes(&in, wire_uint(&in, 1));
    wire_uint(&in, 1);
    map->columns = in.rest;
    return in.failed ? binlog_event_malformed("a table map", err) : WEIR_OK;
}

static binlog_field fixed(enum enum_field_types type, uint64_t size) {
    return (binlog_field){.type = type, .size = (uint32_t)size};
}

static binlog_field counted(enum enum_field_types type, uint64_t length_bytes) {
    return (binlog_field){.type = type, .size = (uint32_t)length_bytes, .counted = true};
}

static binlog_field compressed(binlog_field field) {
    field.compressed = true;
    return field;
}

static binlog_field read_decimal(wire *metadata) {
    binlog_field field = {.type = MYSQL_TYPE_NEWDECIMAL, .digits = (uint8_t)wire_uint(metadata, 1)};
    field.fraction = (uint8_t)wire_uint(metadata, 1);
    field.size = stored_decimal_size(field.digits, field.fraction);
    return field;
}

static binlog_field read_time(wire *metadata, enum enum_field_types type, uint32_t whole_bytes) {
    binlog_field field = {.type = type, .fraction = (uint8_t)wire_uint(metadata, 1)};
    if (field.fraction <= MAX_FRACTION_DIGITS) field.size = whole_bytes + (field.fraction + 1) / 2;
    return field;
}

/* MariaDB logs no precision for times in its format of before 10.1, though their size depends on it. */
static binlog_field old_time(enum enum_field_types type, const mysql_column *column) {
    static const uint8_t time[] = {3, 4, 4, 5, 5, 5, 6}, datetime[] = {8, 6, 6, 7, 7, 7, 8},
                         timestamp[] = {4, 5, 5, 6, 6, 7, 7};
    const uint8_t *sizes = type == MYSQL_TYPE_TIME ? time : type == MYSQL_TYPE_DATETIME ? datetime : timestamp;
    return fixed(type, column && column->length <= MAX_FRACTION_DIGITS ? sizes[column->length] : 0);
}

/* CHAR, ENUM and SET share a type. The metadata has the true one, two of whose bits hold the top of a long length. */
static binlog_field read_string(wire *metadata) {
    uint64_t first = wire_uint(metadata, 1), length = wire_uint(metadata, 1) | ((first & 0x30) ^ 0x30) << 4;
    enum enum_field_types type = (enum enum_field_types)(first | 0x30);
    if (type == MYSQL_TYPE_ENUM || type == MYSQL_TYPE_SET) return fixed(type, length <= 8 ? length : 0);
    return counted(MYSQL_TYPE_STRING, length > UINT8_MAX ? 2 : 1);
}

static binlog_field read_bits(wire *metadata) {
    uint64_t size = wire_uint(metadata, 1) > 0;
    size += wire_uint(metadata, 1);
    return fixed(MYSQL_TYPE_BIT, size <= 8 ? size : 0);
}

static binlog_field read_blob(wire *metadata, enum enum_field_types type) {
    uint64_t length_bytes = wire_uint(metadata, 1);
    return counted(type, length_bytes <= 4 ? length_bytes : 0);
}

/* The size is 0 if the field is not understood. column may be NULL. */
static binlog_field read_field(uint8_t code, wire *metadata, const mysql_column *column) {
    enum enum_field_types type = (enum enum_field_types)code;
    switch (code) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_YEAR: return fixed(type, 1);
    case MYSQL_TYPE_SHORT: return fixed(type, 2);
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_DATE: return fixed(type, 3);
    case MYSQL_TYPE_LONG: return fixed(type, 4);
    case MYSQL_TYPE_LONGLONG: return fixed(type, 8);
    case MYSQL_TYPE_FLOAT: return fixed(type, wire_uint(metadata, 1) == 4 ? 4 : 0);
    case MYSQL_TYPE_DOUBLE: return fixed(type, wire_uint(metadata, 1) == 8 ? 8 : 0);
    case MYSQL_TYPE_NEWDECIMAL: return read_decimal(metadata);
    case MYSQL_TYPE_TIME2: return read_time(metadata, type, 3);
    case MYSQL_TYPE_TIMESTAMP2: return read_time(metadata, type, 4);
    case MYSQL_TYPE_DATETIME2: return read_time(metadata, type, 5);
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_DATETIME: return old_time(type, column);
    case MYSQL_TYPE_BIT: return read_bits(metadata);
    case MYSQL_TYPE_STRING: return read_string(metadata);
    case MYSQL_TYPE_VARCHAR: return counted(type, wire_uint(metadata, 2) > UINT8_MAX ? 2 : 1);
    case MYSQL_TYPE_BLOB:
    case MYSQL_TYPE_GEOMETRY:
    case MYSQL_TYPE_JSON: return read_blob(metadata, type);
    case TYPE_VECTOR: return read_blob(metadata, MYSQL_TYPE_BLOB);
    case TYPE_VARCHAR_COMPRESSED: return compressed(read_field(MYSQL_TYPE_VARCHAR, metadata, column));
    case TYPE_BLOB_COMPRESSED: return compressed(read_field(MYSQL_TYPE_BLOB, metadata, column));
    default: return fixed(type, 0);
    }
}

static bool matches(binlog_field field, const mysql_column *column) {
    if (column->kind == MYSQL_KIND_OTHER) return true;
    /* Unless it is strict, the server makes a TEXT of a VARCHAR that is too long. */
    if (field.type == MYSQL_TYPE_BLOB && column->storage == MYSQL_TYPE_VARCHAR) return column->length > UINT16_MAX / 4;
    if (field.type != column->storage) return false;
    switch (column->kind) {
    case MYSQL_KIND_DECIMAL: return field.digits == column->length && field.fraction == column->scale;
    case MYSQL_KIND_DATETIME:
    case MYSQL_KIND_TIME:
    case MYSQL_KIND_TIMESTAMP: return field.fraction == column->length;
    default: return true;
    }
}

static weir_status fail_mismatch(const mysql_column *column, weir_error *err) {
    if (column)
        weir_error_set(err, (weir_sql_pos){0}, "the logged rows have no column of type %s where \"%s\" should be",
                       column->type, column->name);
    else
        weir_error_set(err, (weir_sql_pos){0}, "the logged rows have more columns than the table is known to have");
    return binlog_hint_start_anew(err, "The table was altered in a way that the log does not show.");
}

weir_status binlog_layout_read(binlog_layout *layout, const mysql_table *table, weir_bytes columns, weir_error *err) {
    wire in = {.rest = columns};
    weir_bytes types = wire_string(&in);
    wire metadata = {.rest = wire_string(&in)};
    layout->count = 0;
    if (in.failed) return binlog_event_malformed("a table map", err);
    if (types.size < table->column_count) return fail_mismatch(&table->columns[types.size], err);
    layout->fields = weir_realloc(layout->fields, types.size, sizeof *layout->fields);
    for (size_t i = 0; i < types.size; i++) {
        const mysql_column *column = i < table->column_count ? &table->columns[i] : NULL;
        layout->fields[i] = read_field(types.data[i], &metadata, column);
        if (!layout->fields[i].size)
            return weir_fail(err, WEIR_INVALID, "cannot decode column %zu, whose type in the log is %u", i + 1,
                             types.data[i]);
        if (column ? !matches(layout->fields[i], column) : types.data[i] != MYSQL_TYPE_LONGLONG)
            return fail_mismatch(column, err);
    }
    if (metadata.failed || metadata.rest.size) return binlog_event_malformed("a table map", err);
    layout->count = (uint32_t)types.size;
    return WEIR_OK;
}

void binlog_layout_free(binlog_layout *layout) {
    free(layout->fields);
    *layout = (binlog_layout){0};
}
