#include "connectors/postgres/types.h"

/* The modifiers of text and numeric types count the four bytes of a value's header. */
#define MODIFIER_OFFSET 4

static stored_kind kind_of(const char *name) {
    static const struct {
        const char *name;
        stored_kind kind;
    } kinds[] = {
        {"bool", STORED_BOOLEAN},  {"int1", STORED_INTEGER},        {"int2", STORED_INTEGER},
        {"int4", STORED_INTEGER},  {"int8", STORED_INTEGER},        {"numeric", STORED_NUMERIC},
        {"float4", STORED_REAL},   {"float8", STORED_DOUBLE},       {"text", STORED_TEXT},
        {"varchar", STORED_TEXT},  {"bpchar", STORED_TEXT},         {"nvarchar2", STORED_TEXT},
        {"clob", STORED_TEXT},     {"bytea", STORED_BYTES},         {"date", STORED_DATE},
        {"time", STORED_TIME},     {"timestamp", STORED_TIMESTAMP}, {"timestamptz", STORED_INSTANT},
        {"name", STORED_UNUSABLE}, {"char", STORED_UNUSABLE},
    };
    for (size_t i = 0; i < WEIR_COUNT(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0) return kinds[i].kind;
    return STORED_OTHER;
}

/* The low eleven bits, with a sign. */
static int32_t numeric_scale(int32_t modifier) {
    int32_t bits = (modifier - MODIFIER_OFFSET) & 0x7ff;
    return bits < 0x400 ? bits : bits - 0x800;
}

stored_type pg_type_of(const char *name, int32_t modifier) {
    stored_type type = {.kind = kind_of(name), .length = STORED_UNLIMITED, .padded = strcmp(name, "bpchar") == 0};
    bool modified = modifier >= MODIFIER_OFFSET;
    if (type.kind == STORED_TEXT && modified) type.length = modifier - MODIFIER_OFFSET;
    if (type.kind == STORED_NUMERIC) type.scale = modified ? numeric_scale(modifier) : STORED_UNLIMITED;
    if (type.kind == STORED_NUMERIC && modified) type.digits = (modifier - MODIFIER_OFFSET) >> 16;
    if (stored_has_seconds(type.kind)) type.scale = modifier >= 0 ? modifier : STORED_SECOND_DIGITS;
    return type;
}
