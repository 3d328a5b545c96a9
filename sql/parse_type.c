/* Type names, in all of Flink's spellings. */
#include "sql/grammar.h"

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

static const char flat_hint[] = "Use a type that is not nested, such as STRING.";

static const missing_feature missing_types[] = {
    {"ARRAY", "the type ARRAY", flat_hint},
    {"MAP", "the type MAP", flat_hint},
    {"ROW", "the type ROW", flat_hint},
    {"MULTISET", "the type MULTISET", flat_hint},
    {"RAW", "the type RAW", "Use BYTES."},
    {"INTERVAL", "the type INTERVAL", "Use a number."},
    {"WITH TIME ZONE", NULL, "Use TIMESTAMP_LTZ for an instant."},
    {"CHARACTER SET", NULL, "Remove it: text is always Unicode."},
    {"UNSIGNED", NULL, "Use the next wider type: BIGINT for INT UNSIGNED, DECIMAL(20, 0) for BIGINT UNSIGNED."},
    {"DATETIME", "the type DATETIME", "Use TIMESTAMP."},
    {"TEXT", "the type TEXT", "Use STRING."},
    {"JSON", "the type JSON", "Use STRING."},
    {"BLOB", "the type BLOB", "Use BYTES."},
    {0},
};

static int32_t parse_bounded(parser *p, const char *what, int32_t min, int32_t max) {
    int64_t value;
    if (p->current.kind != TOKEN_NUMBER) {
        parser_fail_expected(p, arena_format(p->memory, "a %s", what), NULL);
        return min;
    }
    if (!weir_parse_int(p->current.text, &value) || value < min || value > max) {
        parser_fail(p, p->current.pos, arena_format(p->memory, "Write a whole number from %d to %d.", min, max),
                    "this type cannot have a %s of %.40s", what, p->current.text);
        return min;
    }
    parser_advance(p);
    return (int32_t)value;
}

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
    parser_fail_expected(p, "a type", weir_buffer_text(&names));
    weir_buffer_free(&names);
}

weir_type parse_type(parser *p) {
    parser_refuse(p, missing_types);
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
    if (parser_accept(p, "(")) parse_precision(p, &type);
    if (type.id == WEIR_TIMESTAMP && parser_accept(p, "WITH LOCAL TIME ZONE")) type.id = WEIR_TIMESTAMP_LTZ;
    if (type.id == WEIR_TIME || type.id == WEIR_TIMESTAMP) parser_accept(p, "WITHOUT TIME ZONE");
    type.not_null = parser_accept(p, "NOT NULL");
    if (!type.not_null) parser_accept(p, "NULL");
    parser_refuse(p, missing_types);
    return type;
}
