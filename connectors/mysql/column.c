#include "connectors/mysql/column.h"

#include "common/scan.h"
#include "connectors/mysql/quote.h"

static const struct {
    const char *name;
    mysql_kind kind;
    enum enum_field_types storage;
    mysql_form form;
} types[] = {
    {"tinyint", MYSQL_KIND_INTEGER, MYSQL_TYPE_TINY, MYSQL_FORM_PLAIN},
    {"smallint", MYSQL_KIND_INTEGER, MYSQL_TYPE_SHORT, MYSQL_FORM_PLAIN},
    {"mediumint", MYSQL_KIND_INTEGER, MYSQL_TYPE_INT24, MYSQL_FORM_PLAIN},
    {"int", MYSQL_KIND_INTEGER, MYSQL_TYPE_LONG, MYSQL_FORM_PLAIN},
    {"bigint", MYSQL_KIND_INTEGER, MYSQL_TYPE_LONGLONG, MYSQL_FORM_PLAIN},
    {"bit", MYSQL_KIND_BIT, MYSQL_TYPE_BIT, MYSQL_FORM_PLAIN},
    {"year", MYSQL_KIND_YEAR, MYSQL_TYPE_YEAR, MYSQL_FORM_PLAIN},
    {"enum", MYSQL_KIND_ENUM, MYSQL_TYPE_ENUM, MYSQL_FORM_PLAIN},
    {"set", MYSQL_KIND_SET, MYSQL_TYPE_SET, MYSQL_FORM_PLAIN},
    {"date", MYSQL_KIND_DATE, MYSQL_TYPE_DATE, MYSQL_FORM_PLAIN},
    {"datetime", MYSQL_KIND_DATETIME, MYSQL_TYPE_DATETIME2, MYSQL_FORM_PLAIN},
    {"time", MYSQL_KIND_TIME, MYSQL_TYPE_TIME2, MYSQL_FORM_PLAIN},
    {"timestamp", MYSQL_KIND_TIMESTAMP, MYSQL_TYPE_TIMESTAMP2, MYSQL_FORM_PLAIN},
    {"float", MYSQL_KIND_REAL, MYSQL_TYPE_FLOAT, MYSQL_FORM_PLAIN},
    {"double", MYSQL_KIND_REAL, MYSQL_TYPE_DOUBLE, MYSQL_FORM_PLAIN},
    {"decimal", MYSQL_KIND_DECIMAL, MYSQL_TYPE_NEWDECIMAL, MYSQL_FORM_PLAIN},
    {"char", MYSQL_KIND_TEXT, MYSQL_TYPE_STRING, MYSQL_FORM_PLAIN},
    {"varchar", MYSQL_KIND_TEXT, MYSQL_TYPE_VARCHAR, MYSQL_FORM_PLAIN},
    {"tinytext", MYSQL_KIND_TEXT, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"text", MYSQL_KIND_TEXT, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"mediumtext", MYSQL_KIND_TEXT, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"longtext", MYSQL_KIND_TEXT, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"binary", MYSQL_KIND_BINARY, MYSQL_TYPE_STRING, MYSQL_FORM_PLAIN},
    {"varbinary", MYSQL_KIND_BINARY, MYSQL_TYPE_VARCHAR, MYSQL_FORM_PLAIN},
    {"tinyblob", MYSQL_KIND_BINARY, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"blob", MYSQL_KIND_BINARY, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"mediumblob", MYSQL_KIND_BINARY, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"longblob", MYSQL_KIND_BINARY, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"vector", MYSQL_KIND_BINARY, MYSQL_TYPE_BLOB, MYSQL_FORM_PLAIN},
    {"json", MYSQL_KIND_TEXT, MYSQL_TYPE_JSON, MYSQL_FORM_JSON},
    {"uuid", MYSQL_KIND_TEXT, MYSQL_TYPE_STRING, MYSQL_FORM_UUID},
    {"inet4", MYSQL_KIND_TEXT, MYSQL_TYPE_STRING, MYSQL_FORM_INET4},
    {"inet6", MYSQL_KIND_TEXT, MYSQL_TYPE_STRING, MYSQL_FORM_INET6},
    {"geometry", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
    {"point", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
    {"linestring", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
    {"polygon", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
    {"multipoint", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
    {"multilinestring", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
    {"multipolygon", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
    {"geometrycollection", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
    {"geomcollection", MYSQL_KIND_BINARY, MYSQL_TYPE_GEOMETRY, MYSQL_FORM_GEOMETRY},
};

static uint8_t unescape(uint8_t letter) {
    return letter == '0' ? 0 : letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter;
}

/* Takes what follows an opening quote, up to the closing one. */
static weir_bytes scan_label(weir_bytes *text, weir_buffer *label) {
    label->size = 0;
    while (text->size) {
        if (scan_byte(text, '\'') && (!text->size || text->data[0] != '\'')) break;
        bool escaped = text->size > 1 && scan_byte(text, '\\');
        weir_buffer_append_byte(label, escaped ? unescape(text->data[0]) : text->data[0]);
        scan_skip(text, 1);
    }
    return weir_buffer_view(label);
}

static void read_labels(mysql_column *column, weir_bytes text, arena *memory) {
    weir_buffer scratch = {0};
    while (scan_byte(&text, '\'')) {
        weir_bytes label = scan_label(&text, &scratch);
        label.data = arena_copy(memory, label.data, label.size);
        *ARENA_PUSH(memory, column->labels, column->label_count) = label;
        scan_byte(&text, ',');
    }
    weir_buffer_free(&scratch);
}

static void read_sizes(mysql_column *column, weir_bytes text) {
    int32_t length = 0, scale = 0;
    scan_number(&text, 9, &length);
    if (scan_byte(&text, ',')) scan_number(&text, 9, &scale);
    column->length = (uint32_t)length;
    column->scale = (uint32_t)scale;
}

void mysql_column_describe(mysql_column *column, arena *memory) {
    weir_bytes name = {(const uint8_t *)column->type, strcspn(column->type, "( ")};
    for (size_t i = 0; i < WEIR_COUNT(types); i++) {
        if (!weir_bytes_equal(name, weir_bytes_of(types[i].name))) continue;
        column->kind = types[i].kind;
        column->storage = types[i].storage;
        column->form = types[i].form;
    }
    weir_bytes rest = weir_bytes_of(column->type + name.size);
    scan_byte(&rest, '(');
    column->sql = mysql_quote_name(memory, column->name);
    if (column->kind == MYSQL_KIND_ENUM || column->kind == MYSQL_KIND_SET) {
        read_labels(column, rest, memory);
    } else {
        read_sizes(column, rest);
        column->is_unsigned = strstr(column->type, " unsigned") != NULL;
        column->zerofill = strstr(column->type, " zerofill") != NULL;
        /* On a time, a comment marks the storage format of old servers. */
        if ((strstr(column->type, "/*") && !mysql_kind_has_bytes(column->kind)) ||
            (column->kind == MYSQL_KIND_YEAR && column->length == 2))
            column->kind = MYSQL_KIND_OTHER;
    }
    if (column->kind == MYSQL_KIND_TEXT && column->form != MYSQL_FORM_PLAIN) column->charset = "utf8mb4";
    if (column->kind == MYSQL_KIND_BIT || column->kind == MYSQL_KIND_ENUM || column->kind == MYSQL_KIND_SET) {
        column->is_unsigned = true;
        column->sql = arena_format(memory, "CAST(%s AS UNSIGNED)", column->sql);
    }
}
