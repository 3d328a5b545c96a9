#include "weir/types.h"

#include <stdio.h>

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
};

weir_type_text weir_type_name(weir_type type) {
    weir_type_text out;
    const char *name = types[type.id].name;
    bool sized = weir_type_has_length(type);
    if (type.id == WEIR_DECIMAL)
        snprintf(out.text, sizeof out.text, "DECIMAL(%d, %d)", type.precision, type.scale);
    else if ((type.id == WEIR_VARCHAR || type.id == WEIR_VARBINARY) && type.precision == WEIR_MAX_LENGTH)
        snprintf(out.text, sizeof out.text, "%s", type.id == WEIR_VARCHAR ? "STRING" : "BYTES");
    else if (sized || type.id == WEIR_TIME || weir_type_is_timestamp(type))
        snprintf(out.text, sizeof out.text, "%s(%d)", name, type.precision);
    else
        snprintf(out.text, sizeof out.text, "%s", name);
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
