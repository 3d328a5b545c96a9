#include "connectors/postgres/types.h"

#include <math.h>

#include "weir/decimal.h"
#include "weir/text.h"

/* The modifiers of text and numeric types count the four bytes of a value's header. */
#define MODIFIER_OFFSET 4
#define MAX_SECOND_DIGITS 6
/* Decimal digits that survive in each floating-point type. */
#define REAL_DIGITS 6
#define DOUBLE_DIGITS 15

static pg_kind kind_of(const char *name) {
    static const struct {
        const char *name;
        pg_kind kind;
    } kinds[] = {
        {"bool", PG_BOOLEAN},  {"int1", PG_INTEGER},        {"int2", PG_INTEGER},
        {"int4", PG_INTEGER},  {"int8", PG_INTEGER},        {"numeric", PG_NUMERIC},
        {"float4", PG_REAL},   {"float8", PG_DOUBLE},       {"text", PG_TEXT},
        {"varchar", PG_TEXT},  {"bpchar", PG_TEXT},         {"nvarchar2", PG_TEXT},
        {"clob", PG_TEXT},     {"bytea", PG_BYTEA},         {"date", PG_DATE},
        {"time", PG_TIME},     {"timestamp", PG_TIMESTAMP}, {"timestamptz", PG_TIMESTAMPTZ},
        {"name", PG_UNUSABLE}, {"char", PG_UNUSABLE},
    };
    for (size_t i = 0; i < WEIR_COUNT(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0) return kinds[i].kind;
    return PG_OTHER;
}

static bool has_seconds(pg_kind kind) {
    return kind == PG_TIME || kind == PG_TIMESTAMP || kind == PG_TIMESTAMPTZ;
}

/* The low eleven bits, with a sign. */
static int32_t numeric_scale(int32_t modifier) {
    int32_t bits = (modifier - MODIFIER_OFFSET) & 0x7ff;
    return bits < 0x400 ? bits : bits - 0x800;
}

pg_type pg_type_of(const char *name, int32_t modifier) {
    pg_type type = {.kind = kind_of(name), .length = PG_UNLIMITED, .padded = strcmp(name, "bpchar") == 0};
    bool modified = modifier >= MODIFIER_OFFSET;
    if (type.kind == PG_TEXT && modified) type.length = modifier - MODIFIER_OFFSET;
    if (type.kind == PG_NUMERIC) type.scale = modified ? numeric_scale(modifier) : PG_UNLIMITED;
    if (has_seconds(type.kind)) type.scale = modifier >= 0 ? modifier : MAX_SECOND_DIGITS;
    return type;
}

static bool fits_floating(weir_type from, pg_kind to) {
    if (from.id == WEIR_DECIMAL) return from.precision <= (to == PG_REAL ? REAL_DIGITS : DOUBLE_DIGITS);
    if (from.id == WEIR_INT || from.id == WEIR_DOUBLE) return to == PG_DOUBLE;
    return from.id != WEIR_BIGINT;
}

static pg_fit exact_if(bool possible) {
    return possible ? PG_EXACT : PG_IMPOSSIBLE;
}

static pg_fit fit_of_number(weir_type from, pg_type to) {
    switch (to.kind) {
    case PG_BOOLEAN: return exact_if(weir_type_is_integer(from));
    case PG_INTEGER: return exact_if(!weir_type_is_real(from));
    case PG_NUMERIC:
        return to.scale < 0 || (weir_type_is_real(from) && to.scale != PG_UNLIMITED) ? PG_ROUNDED : PG_EXACT;
    case PG_REAL:
    case PG_DOUBLE: return fits_floating(from, to.kind) ? PG_EXACT : PG_ROUNDED;
    default: return PG_IMPOSSIBLE;
    }
}

/* The server reads the text, and rounds what it has read to the column's scale. */
static pg_fit fit_of_text(pg_type to) {
    if (to.kind == PG_NUMERIC && to.scale != PG_UNLIMITED) return PG_ROUNDED;
    if (has_seconds(to.kind) && to.scale < MAX_SECOND_DIGITS) return PG_ROUNDED;
    return exact_if(to.kind != PG_UNUSABLE);
}

pg_fit pg_conversion_fit(const pg_conversion *conversion) {
    weir_type from = conversion->from;
    pg_kind to = conversion->to.kind;
    if (weir_type_is_text(from)) return fit_of_text(conversion->to);
    if (weir_type_is_binary(from)) return exact_if(to == PG_BYTEA);
    if (from.id > WEIR_TIMESTAMP_LTZ) return PG_IMPOSSIBLE;
    if (to == PG_TEXT || from.id == WEIR_NULL) return PG_EXACT;
    if (weir_type_is_numeric(from)) return fit_of_number(from, conversion->to);
    if (from.id == WEIR_BOOLEAN) return exact_if(to == PG_BOOLEAN || to == PG_INTEGER || to == PG_NUMERIC);
    if (from.id == WEIR_TIME) return exact_if(to == PG_TIME);
    return exact_if(to == PG_TIMESTAMP || to == PG_TIMESTAMPTZ || (from.id == WEIR_DATE && to == PG_DATE));
}

bool pg_conversion_merges_keys(const pg_conversion *conversion) {
    weir_type from = conversion->from;
    pg_type to = conversion->to;
    if (from.id == WEIR_CHAR && to.padded) return true;
    return weir_type_is_text(from) && (to.loose || (to.kind != PG_TEXT && to.kind != PG_BYTEA && to.kind != PG_ENUM));
}

typedef const char *value_check(const pg_conversion *conversion, const weir_column *column, uint32_t row);

static const char *check_text(const pg_conversion *conversion, const weir_column *column, uint32_t row) {
    weir_bytes text = weir_column_bytes(column, row);
    if (text.size == 0) return NULL;
    if (memchr(text.data, 0, text.size)) return "the text holds a NUL byte, which the server cannot store";
    /* Trailing spaces mean nothing in a CHAR. Elsewhere they do, yet the server drops those that do not fit. */
    bool padding_counts = conversion->from.id != WEIR_CHAR;
    if (conversion->is_key && conversion->to.padded && padding_counts && text.data[text.size - 1] == ' ')
        return "the key ends in a space, so a padded column cannot tell it from the key without";
    size_t length = (size_t)conversion->to.length;
    if (text.size <= length) return NULL;
    if (conversion->to.padded || (!padding_counts && !conversion->is_key))
        while (text.size && text.data[text.size - 1] == ' ') text.size--;
    return weir_utf8_length(text) > length ? "value too long" : NULL;
}

static const char *check_decimal(const pg_conversion *conversion, const weir_column *column, uint32_t row) {
    weir_decimal unit = weir_decimal_power(conversion->from.scale - conversion->to.scale);
    return weir_column_decimal(column, row) % unit ? "the number would lose digits after its point" : NULL;
}

static const char *check_seconds(const pg_conversion *conversion, const weir_column *column, uint32_t row) {
    int64_t nanos =
        conversion->from.id == WEIR_TIME ? weir_column_int(column, row) : weir_column_timestamp(column, row).nanos;
    return weir_nanos_truncate(nanos, conversion->to.scale) != nanos ? "the time would lose digits of its second"
                                                                     : NULL;
}

static const char *check_zoned_key(const pg_conversion *conversion, const weir_column *column, uint32_t row) {
    const weir_zone *zone = conversion->zone;
    weir_timestamp value = weir_column_timestamp(column, row);
    weir_timestamp back = conversion->from.id == WEIR_TIMESTAMP_LTZ
                              ? weir_zone_to_instant(zone, weir_zone_to_local(zone, value))
                              : weir_zone_to_local(zone, weir_zone_to_instant(zone, value));
    if (back.seconds != value.seconds) return "the clocks change at this time, so the key would stand for another";
    return conversion->to.kind == PG_TEXT ? NULL : check_seconds(conversion, column, row);
}

static const char *check_floating_key(const pg_conversion *conversion, const weir_column *column, uint32_t row) {
    (void)conversion;
    double value = weir_column_real(column, row);
    return value == 0 && signbit(value) ? "the server cannot tell the key -0.0 from 0.0" : NULL;
}

/* NULL if every value may go to the server. */
static value_check *check_for(const pg_conversion *conversion) {
    weir_type from = conversion->from;
    pg_type to = conversion->to;
    if (weir_type_is_text(from)) return to.kind == PG_BYTEA ? NULL : check_text;
    bool crosses_zones = weir_type_is_timestamp(from) && (from.id == WEIR_TIMESTAMP_LTZ) != (to.kind == PG_TIMESTAMPTZ);
    if (crosses_zones && conversion->is_key) return check_zoned_key;
    if (to.kind == PG_TEXT) return NULL;
    if (weir_type_is_real(from)) return conversion->is_key ? check_floating_key : NULL;
    if (from.id == WEIR_DECIMAL && (to.kind == PG_INTEGER || to.kind == PG_NUMERIC))
        return to.scale >= 0 && to.scale < from.scale ? check_decimal : NULL;
    if (from.id == WEIR_TIME || weir_type_is_timestamp(from)) return to.scale < from.precision ? check_seconds : NULL;
    return NULL;
}

const char *pg_conversion_refusal(const pg_conversion *conversion, const weir_column *column, const uint32_t *rows,
                                  uint32_t count) {
    if (conversion->is_key && column->null_count)
        for (uint32_t i = 0; i < count; i++)
            if (weir_column_is_null(column, rows[i])) return "a key cannot be NULL";
    /* A NULL is zero or empty, and so passes every check. */
    value_check *check = check_for(conversion);
    const char *refusal = NULL;
    for (uint32_t i = 0; check && i < count && !refusal; i++) refusal = check(conversion, column, rows[i]);
    return refusal;
}
