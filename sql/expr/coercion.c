#include "sql/expr/coercion.h"

#include <string.h>

#include "weir/temporal.h"

/* More than any number, date or time takes as text. */
#define LONGEST_SCALAR_TEXT 41

static bool is_exact(weir_type type) {
    return weir_type_is_integer(type) || type.id == WEIR_DECIMAL;
}

static bool has_fraction(weir_type type) {
    return type.id == WEIR_TIME || weir_type_is_timestamp(type);
}

static int32_t whole_digits(weir_type exact) {
    weir_type decimal = type_as_decimal(exact);
    return decimal.precision - decimal.scale;
}

static bool is_sound(weir_type type, uint32_t depth, uint32_t *parts) {
    if (type.precision < 0 || depth > WEIR_MAX_TYPE_DEPTH || ++*parts > TYPE_MAX_PARTS) return false;
    for (uint32_t i = 0; i < type.child_count; i++)
        if (!is_sound(type.children[i].type, depth + 1, parts)) return false;
    if (type.id == WEIR_DECIMAL)
        return type.precision >= 1 && type.precision <= WEIR_MAX_PRECISION && type.scale >= 0 &&
               type.scale <= type.precision;
    if (type.scale != 0) return false;
    return weir_type_has_length(type) || type.precision <= (has_fraction(type) ? TYPE_MAX_FRACTION_DIGITS : 0);
}

bool type_is_sound(weir_type type) {
    return is_sound(type, 0, &(uint32_t){0});
}

weir_type type_array_of(arena *memory, weir_type element) {
    weir_field child = {.name = "element", .type = element};
    return (weir_type){.id = WEIR_ARRAY, .children = arena_copy(memory, &child, sizeof child), .child_count = 1};
}

weir_type type_map_of(arena *memory, weir_type key, weir_type value) {
    weir_field children[] = {{.name = "key", .type = key}, {.name = "value", .type = value}};
    return (weir_type){.id = WEIR_MAP, .children = arena_copy(memory, children, sizeof children), .child_count = 2};
}

bool type_is_vague(weir_type type) {
    for (uint32_t i = 0; i < type.child_count; i++)
        if (type_is_vague(type.children[i].type)) return true;
    return type.id == WEIR_NULL;
}

/* Whether two nested types are of one kind, and the rule holds for each pair of their children. */
static bool children_all(weir_type a, weir_type b, bool (*rule)(weir_type a, weir_type b)) {
    bool holds = a.id == b.id && a.child_count == b.child_count;
    for (uint32_t i = 0; holds && i < a.child_count; i++) holds = rule(a.children[i].type, b.children[i].type);
    return holds;
}

weir_type type_as_decimal(weir_type exact) {
    static const int32_t digits[] = {[WEIR_TINYINT] = 3, [WEIR_SMALLINT] = 5, [WEIR_INT] = 10, [WEIR_BIGINT] = 19};
    if (!weir_type_is_integer(exact)) return exact;
    return (weir_type){.id = WEIR_DECIMAL, .precision = digits[exact.id]};
}

bool types_equal(weir_type a, weir_type b) {
    if (!children_all(a, b, types_equal)) return false;
    for (uint32_t i = 0; i < a.child_count; i++)
        if (strcmp(a.children[i].name, b.children[i].name) != 0) return false;
    return a.precision == b.precision && a.scale == b.scale;
}

bool types_share_form(weir_type a, weir_type b) {
    if (weir_type_is_text(a)) return weir_type_is_text(b);
    if (weir_type_is_binary(a)) return weir_type_is_binary(b);
    return children_all(a, b, types_share_form) && a.scale == b.scale;
}

static weir_type common_number(weir_type a, weir_type b) {
    if (a.id != WEIR_DECIMAL && b.id != WEIR_DECIMAL) return TYPE_OF(WEIR_MAX(a.id, b.id));
    if (weir_type_is_real(a) || weir_type_is_real(b)) return TYPE_OF(WEIR_DOUBLE);
    /* Whole digits come first: it is the fraction that gives way when 38 digits cannot hold both. */
    int32_t whole = WEIR_MAX(whole_digits(a), whole_digits(b));
    int32_t scale = WEIR_MIN(WEIR_MAX(a.scale, b.scale), WEIR_MAX_PRECISION - whole);
    return (weir_type){.id = WEIR_DECIMAL, .precision = whole + scale, .scale = scale};
}

/* A row's fields keep the names of the first. */
static bool common_nested(arena *memory, weir_type a, weir_type b, weir_type *out) {
    if (a.id != b.id || a.child_count != b.child_count) return false;
    weir_field *children = arena_copy(memory, a.children, a.child_count * sizeof *children);
    for (uint32_t i = 0; i < a.child_count; i++)
        if (!types_common(memory, children[i].type, b.children[i].type, &children[i].type)) return false;
    *out = (weir_type){.id = a.id, .children = children, .child_count = a.child_count};
    return true;
}

bool types_common(arena *memory, weir_type a, weir_type b, weir_type *out) {
    if (weir_type_is_nested(a) && b.id != WEIR_NULL) return common_nested(memory, a, b, out);
    int32_t precision = WEIR_MAX(a.precision, b.precision);
    if (a.id == WEIR_NULL || b.id == WEIR_NULL || types_equal(a, b))
        *out = a.id == WEIR_NULL ? b : a;
    else if (weir_type_is_numeric(a) && weir_type_is_numeric(b))
        *out = common_number(a, b);
    else if (weir_type_has_length(a) && types_share_form(a, b))
        *out = (weir_type){.id = weir_type_is_text(a) ? WEIR_VARCHAR : WEIR_VARBINARY, .precision = precision};
    else if (type_is_temporal(a) && type_is_temporal(b) && (a.id == WEIR_TIME) == (b.id == WEIR_TIME))
        *out = (weir_type){.id = WEIR_MAX(a.id, b.id), .precision = precision};
    else
        return false;
    out->not_null = false;
    return true;
}

bool types_of_branches(arena *memory, weir_type first, weir_type next, weir_type *out) {
    if (first.id == WEIR_TIMESTAMP && next.id == WEIR_TIMESTAMP_LTZ) next.id = WEIR_TIMESTAMP;
    return types_common(memory, first, next, out);
}

bool cast_is_allowed(weir_type from, weir_type to) {
    if (to.id == WEIR_NULL) return false;
    if (weir_type_is_nested(to)) return from.id == WEIR_NULL || children_all(from, to, cast_is_allowed);
    if (weir_type_is_interval(to)) return from.id == WEIR_NULL || from.id == to.id;
    if (from.id == WEIR_NULL || from.id == to.id || weir_type_is_text(from) || weir_type_is_text(to)) return true;
    if (to.id == WEIR_BOOLEAN) return weir_type_is_integer(from);
    if (weir_type_is_numeric(to)) return weir_type_is_numeric(from) || from.id == WEIR_BOOLEAN;
    if (weir_type_is_binary(to)) return weir_type_is_binary(from);
    return weir_type_is_timestamp(to) ? type_is_temporal(from) : weir_type_is_timestamp(from);
}

bool cast_is_implicit(weir_type from, weir_type to) {
    if (from.id == WEIR_NULL || types_share_form(from, to)) return true;
    if (weir_type_is_nested(to)) return children_all(from, to, cast_is_implicit);
    if (weir_type_is_integer(to)) return weir_type_is_integer(from) && from.id < to.id;
    if (to.id == WEIR_FLOAT) return is_exact(from);
    if (weir_type_is_numeric(to)) return weir_type_is_numeric(from);
    if (weir_type_is_timestamp(to)) return weir_type_is_timestamp(from);
    return type_is_temporal(to) && from.id == WEIR_TIMESTAMP;
}

bool cast_changes_nothing(weir_type from, weir_type to) {
    if (weir_type_is_nested(to)) return children_all(from, to, cast_changes_nothing);
    if (!types_share_form(from, to) || from.precision > to.precision) return false;
    return !type_is_padded(to) || types_equal(from, to);
}

bool cast_is_injective(weir_type from, weir_type to, bool overflow_fails) {
    if (cast_changes_nothing(from, to)) return true;
    if (to.id == WEIR_VARCHAR || to.id == WEIR_VARBINARY) {
        if (weir_type_has_length(from)) return to.precision == WEIR_MAX_LENGTH;
        if (weir_type_is_nested(from)) return false;
        /* Two instants look the same in the hour that a zone repeats. */
        return from.id != WEIR_TIMESTAMP_LTZ && to.precision >= LONGEST_SCALAR_TEXT;
    }
    if (weir_type_is_integer(to)) return from.id == WEIR_BOOLEAN || (weir_type_is_integer(from) && from.id <= to.id);
    if (to.id == WEIR_DECIMAL)
        return is_exact(from) && from.scale <= to.scale && (overflow_fails || whole_digits(from) <= whole_digits(to));
    if (to.id == WEIR_DOUBLE) return from.id == WEIR_FLOAT || (weir_type_is_integer(from) && from.id <= WEIR_INT);
    return from.id == WEIR_DATE && to.id == WEIR_TIMESTAMP;
}

bool type_holds_interval(weir_type type) {
    for (uint32_t i = 0; i < type.child_count; i++)
        if (type_holds_interval(type.children[i].type)) return true;
    return weir_type_is_interval(type);
}
