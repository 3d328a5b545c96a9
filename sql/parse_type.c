/* Type names, in all of Flink's spellings. */
#include "sql/grammar.h"

#include <strings.h>

#include "common/names.h"
#include "sql/bounds.h"
#include "sql/expr/coercion.h"

/* Longer spellings come before those that they start with. */
static const struct {
    const char *words;
    weir_type_id id;
    int32_t precision;
    bool takes_precision;
} spellings[] = {
    {"BOOLEAN", WEIR_BOOLEAN, 0, false},
    {"TINYINT", WEIR_TINYINT, 0, false},
    {"SMALLINT", WEIR_SMALLINT, 0, false},
    {"INT", WEIR_INT, 0, false},
    {"INTEGER", WEIR_INT, 0, false},
    {"BIGINT", WEIR_BIGINT, 0, false},
    {"FLOAT", WEIR_FLOAT, 0, false},
    {"REAL", WEIR_FLOAT, 0, false},
    {"DOUBLE PRECISION", WEIR_DOUBLE, 0, false},
    {"DOUBLE", WEIR_DOUBLE, 0, false},
    {"DECIMAL", WEIR_DECIMAL, 10, true},
    {"DEC", WEIR_DECIMAL, 10, true},
    {"NUMERIC", WEIR_DECIMAL, 10, true},
    {"STRING", WEIR_VARCHAR, WEIR_MAX_LENGTH, false},
    {"VARCHAR", WEIR_VARCHAR, WEIR_MAX_LENGTH, true},
    {"CHAR VARYING", WEIR_VARCHAR, WEIR_MAX_LENGTH, true},
    {"CHARACTER VARYING", WEIR_VARCHAR, WEIR_MAX_LENGTH, true},
    {"CHAR", WEIR_CHAR, 1, true},
    {"CHARACTER", WEIR_CHAR, 1, true},
    {"BYTES", WEIR_VARBINARY, WEIR_MAX_LENGTH, false},
    {"VARBINARY", WEIR_VARBINARY, WEIR_MAX_LENGTH, true},
    {"BINARY VARYING", WEIR_VARBINARY, WEIR_MAX_LENGTH, true},
    {"BINARY", WEIR_BINARY, 1, true},
    {"DATE", WEIR_DATE, 0, false},
    {"TIME", WEIR_TIME, 0, true},
    {"TIMESTAMP", WEIR_TIMESTAMP, 6, true},
    {"TIMESTAMP_LTZ", WEIR_TIMESTAMP_LTZ, 6, true},
};

static const missing_feature missing_types[] = {
    {"MULTISET", "the type MULTISET", "Use MAP<type, INT>, with the count of each value."},
    {"UNIONTYPE", "the type UNIONTYPE", "Use a STRUCT."},
    {"RAW", "the type RAW", "Use BYTES."},
    {"INTERVAL", "the type INTERVAL", "Use a number."},
    {"WITH TIME ZONE", NULL, "Use TIMESTAMP_LTZ for an instant."},
    {"UNSIGNED", NULL, "Use the next wider type: BIGINT for INT UNSIGNED, DECIMAL(20, 0) for BIGINT UNSIGNED."},
    {"DATETIME", "the type DATETIME", "Use TIMESTAMP."},
    {"TEXT", "the type TEXT", "Use STRING."},
    {"JSON", "the type JSON", "Use STRING."},
    {"BLOB", "the type BLOB", "Use BYTES."},
    {0},
};

static void parse_precision(parser *p, weir_type *type) {
    if (weir_type_has_length(*type)) {
        type->precision = parse_bounded(p, "length", 1, WEIR_MAX_LENGTH);
    } else if (type->id == WEIR_DECIMAL) {
        type->precision = parse_bounded(p, "precision", 1, WEIR_MAX_PRECISION);
        if (parser_accept(p, ",")) type->scale = parse_bounded(p, "scale", 0, type->precision);
    } else {
        type->precision = parse_bounded(p, "precision", 0, TYPE_MAX_FRACTION_DIGITS);
    }
    parser_expect(p, ")");
}

static void fail_unknown_type(parser *p) {
    weir_buffer names = {0};
    for (size_t i = 0; i < WEIR_COUNT(spellings); i++) weir_buffer_printf(&names, "%s ", spellings[i].words);
    weir_buffer_append_text(&names, "ARRAY MAP ROW");
    parser_fail_expected(p, "a type", weir_buffer_text(&names));
    weir_buffer_free(&names);
}

/* Flink spells this out in the views that it stores. */
static void parse_character_set(parser *p) {
    if (strncasecmp(p->current.text, "UTF", 3) != 0)
        parser_fail(p, p->previous_pos, "Remove it: text is always Unicode.", "CHARACTER SET is not supported");
    parser_advance(p);
}

static weir_type parse_scalar(parser *p) {
    size_t i = 0;
    while (i < WEIR_COUNT(spellings) && !parser_accept(p, spellings[i].words)) i++;
    if (i == WEIR_COUNT(spellings)) {
        fail_unknown_type(p);
        return TYPE_OF(WEIR_NULL);
    }
    weir_type type = {.id = spellings[i].id, .precision = spellings[i].precision};
    if (parser_at(p, "(") && !spellings[i].takes_precision)
        parser_fail(p, p->current.pos, "Remove the parentheses.", "%s takes no length or precision",
                    spellings[i].words);
    if (p->lexer.is_hive && type.id == WEIR_TIMESTAMP) type.precision = TYPE_MAX_FRACTION_DIGITS;
    if (p->lexer.is_hive && type.id == WEIR_BINARY)
        type = (weir_type){.id = WEIR_VARBINARY, .precision = WEIR_MAX_LENGTH};
    if (parser_accept(p, "(")) parse_precision(p, &type);
    if (type.id == WEIR_TIMESTAMP && parser_accept(p, "WITH LOCAL TIME ZONE")) type.id = WEIR_TIMESTAMP_LTZ;
    if (type.id == WEIR_TIME || type.id == WEIR_TIMESTAMP) parser_accept(p, "WITHOUT TIME ZONE");
    if (weir_type_is_text(type) && parser_accept(p, "CHARACTER SET")) parse_character_set(p);
    return type;
}

static weir_type parse_row(parser *p, const char *closing) {
    weir_field *fields = NULL;
    uint32_t count = 0;
    name_table seen = {0};
    do {
        ast_name name = parse_name(p, "a field name");
        if (names_get(&seen, name.text))
            parser_fail(p, name.pos, "Give each field a name of its own.", "the ROW has two fields called '%s'",
                        name.text);
        *names_put(p->memory, &seen, name.text) = p;
        if (p->lexer.is_hive) parser_accept(p, ":");
        weir_field field = {.name = name.text, .type = parse_type(p)};
        if (p->lexer.is_hive) parser_accept(p, "COMMENT");
        if (p->current.kind == TOKEN_STRING) parser_advance(p); /* a description */
        *ARENA_PUSH(p->memory, fields, count) = field;
        parser_limit(p, count, SQL_MAX_COLUMNS, "fields");
    } while (parser_accept(p, ","));
    parser_expect(p, closing);
    return (weir_type){.id = WEIR_ROW, .children = fields, .child_count = count};
}

static weir_type parse_base(parser *p) {
    if (parser_accept(p, "ROW (")) return parse_row(p, ")");
    bool is_row = parser_at(p, "ROW") || (p->lexer.is_hive && parser_at(p, "STRUCT")), is_map = parser_at(p, "MAP");
    if (!is_row && !is_map && !parser_at(p, "ARRAY")) return parse_scalar(p);
    parser_advance(p);
    parser_expect(p, "<");
    if (is_row) return parse_row(p, ">");
    weir_type first = parse_type(p);
    if (is_map) parser_expect(p, ",");
    weir_type type = is_map ? type_map_of(p->memory, first, parse_type(p)) : type_array_of(p->memory, first);
    parser_expect(p, ">");
    return type;
}

static weir_type parse_nullability(parser *p, weir_type type, weir_sql_pos start) {
    type.not_null = parser_accept(p, "NOT NULL");
    if (!type.not_null) parser_accept(p, "NULL");
    if (!p->failed && weir_type_is_nested(type) && !type_is_sound(type))
        parser_fail(p, start, "Split the value into several columns.",
                    "the type is nested more than %d levels deep, or has more than %d parts", WEIR_MAX_TYPE_DEPTH,
                    TYPE_MAX_PARTS);
    return type;
}

weir_type parse_type(parser *p) {
    weir_sql_pos start = p->current.pos;
    parser_enter(p);
    parser_refuse(p, missing_types);
    weir_type type = parse_nullability(p, parse_base(p), start);
    while (parser_accept(p, "ARRAY")) type = parse_nullability(p, type_array_of(p->memory, type), start);
    parser_refuse(p, missing_types);
    parser_leave(p);
    return type;
}
