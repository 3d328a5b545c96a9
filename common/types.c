#include "weir/types.h"

#include <stdio.h>

#include "common/arena.h"

static const struct {
    const char *name;
    uint32_t width;
} types[] = {
    [WEIR_NULL] = {"NULL", 1},
    [WEIR_BOOLEAN] = {"BOOLEAN", 1},
    [WEIR_TINYINT] = {"TINYINT", 1},
    [WEIR_SMALLINT] = {"SMALLINT", 2},
    [WEIR_INT] = {"INT", 4},
    [WEIR_BIGINT] = {"BIGINT", 8},
    [WEIR_FLOAT] = {"FLOAT", 4},
    [WEIR_DOUBLE] = {"DOUBLE", 8},
    [WEIR_DECIMAL] = {"DECIMAL", sizeof(weir_decimal)},
    [WEIR_CHAR] = {"CHAR", 0},
    [WEIR_VARCHAR] = {"VARCHAR", 0},
    [WEIR_BINARY] = {"BINARY", 0},
    [WEIR_VARBINARY] = {"VARBINARY", 0},
    [WEIR_DATE] = {"DATE", 4},
    [WEIR_TIME] = {"TIME", 8},
    [WEIR_TIMESTAMP] = {"TIMESTAMP", sizeof(weir_timestamp)},
    [WEIR_TIMESTAMP_LTZ] = {"TIMESTAMP_LTZ", sizeof(weir_timestamp)},
    [WEIR_ARRAY] = {"ARRAY", 0},
    [WEIR_MAP] = {"MAP", 0},
    [WEIR_ROW] = {"ROW", 0},
    [WEIR_MONTHS] = {"INTERVAL MONTH", 4},
    [WEIR_MILLISECONDS] = {"INTERVAL SECOND(3)", 8},
};

static void format_children(weir_buffer *out, weir_type type, weir_type_style style) {
    for (uint32_t i = 0; i < type.child_count; i++) {
        weir_buffer_append_text(out, i ? ", " : "<");
        if (type.id == WEIR_ROW) {
            arena memory = {0};
            weir_buffer_printf(out, "%s ", arena_quote(&memory, type.children[i].name, '`'));
            arena_release(&memory);
        }
        weir_type_format(out, type.children[i].type, style);
    }
    weir_buffer_append_byte(out, '>');
}

void weir_type_format(weir_buffer *out, weir_type type, weir_type_style style) {
    const char *name = types[type.id].name;
    bool unlimited = (type.id == WEIR_VARCHAR || type.id == WEIR_VARBINARY) && type.precision == WEIR_MAX_LENGTH;
    if (type.id == WEIR_DECIMAL)
        weir_buffer_printf(out, "DECIMAL(%d, %d)", type.precision, type.scale);
    else if (unlimited && style != WEIR_TYPE_CANONICAL)
        weir_buffer_append_text(out, type.id == WEIR_VARCHAR ? "STRING" : "BYTES");
    else if (type.id == WEIR_TIMESTAMP_LTZ && style == WEIR_TYPE_CANONICAL)
        weir_buffer_printf(out, "TIMESTAMP(%d) WITH LOCAL TIME ZONE", type.precision);
    else if (weir_type_has_length(type) || type.id == WEIR_TIME || weir_type_is_timestamp(type))
        weir_buffer_printf(out, "%s(%d)", name, type.precision);
    else
        weir_buffer_append_text(out, name);
    if (weir_type_is_nested(type)) format_children(out, type, style);
    if (type.not_null && style != WEIR_TYPE_BRIEF) weir_buffer_append_text(out, " NOT NULL");
}

weir_type_text weir_type_name(weir_type type) {
    weir_type_text out;
    weir_buffer whole = {0};
    weir_type_format(&whole, type, WEIR_TYPE_BRIEF);
    size_t kept = whole.size < sizeof out.text ? whole.size : sizeof out.text - sizeof "...";
    const char *text = weir_buffer_text(&whole);
    while ((text[kept] & 0xc0) == 0x80) kept--;
    snprintf(out.text, sizeof out.text, "%.*s%s", (int)kept, text, kept < whole.size ? "..." : "");
    weir_buffer_free(&whole);
    return out;
}

uint32_t weir_type_width(weir_type type) {
    return types[type.id].width;
}

int32_t weir_schema_find(weir_schema schema, const char *name) {
    for (uint32_t i = 0; i < schema.count; i++)
        if (strcmp(schema.fields[i].name, name) == 0) return (int32_t)i;
    return -1;
}
