/* The types and values of literals. */
#include "sql/binder.h"

#include <ctype.h>
#include <math.h>

#include "sql/expr/coercion.h"
#include "sql/reject.h"

#define LITERAL_OF(b, type, value) \
    expr_literal((b)->memory, type, (weir_bytes){(const uint8_t *)&(value), sizeof(value)})

static bool bind_approximate(binder *b, const char *text, const expr **out) {
    char *end;
    double value = strtod(text, &end);
    *out = LITERAL_OF(b, TYPE_OF(WEIR_DOUBLE), value);
    return end != text && !*end && isfinite(value);
}

static weir_type type_of_digits(const char *text) {
    weir_type type = TYPE_OF(WEIR_DECIMAL);
    const char *digits = text + strspn(text, "+-"), *point = strchr(digits, '.');
    size_t whole = point ? (size_t)(point - digits) : strlen(digits);
    /* Of the zeros in front one counts, so 0.5 is DECIMAL(2, 1) while .5 is DECIMAL(1, 1). */
    if (whole) whole -= WEIR_MIN(strspn(digits, "0"), whole - 1);
    type.scale = point ? (int32_t)strlen(point + 1) : 0;
    type.precision = (int32_t)whole + type.scale;
    if (type.precision == WEIR_MAX_PRECISION + 1 && whole == 1 && point && point[-1] == '0') type.precision--;
    return type;
}

bool bind_number(binder *b, weir_bytes digits, const expr **out) {
    const char *text = arena_copy(b->memory, digits.data, digits.size);
    if (strspn(text, "0123456789+-.eE") < digits.size) return false;
    if (strpbrk(text, "eE")) return bind_approximate(b, text, out);
    weir_type type = type_of_digits(text);
    weir_decimal value;
    if (!type_is_sound(type) || weir_decimal_parse(digits, type.precision, type.scale, &value) != WEIR_PARSED)
        return false;
    int32_t narrow = (int32_t)value;
    int64_t wide = (int64_t)value;
    if (type.scale == 0 && value == narrow)
        *out = LITERAL_OF(b, TYPE_OF(WEIR_INT), narrow);
    else if (type.scale == 0 && value == wide)
        *out = LITERAL_OF(b, TYPE_OF(WEIR_BIGINT), wide);
    else
        *out = LITERAL_OF(b, type, value);
    return true;
}

/* Whether text has the form of shape, in which 9 stands for one or more digits. Casts take more forms than literals. */
static bool has_shape(const char *text, const char *shape) {
    for (; *shape; shape++) {
        size_t size = *shape == '9' ? strspn(text, "0123456789") : *text == *shape;
        if (!size) return false;
        text += size;
    }
    return !*text;
}

static weir_status bind_temporal(binder *b, const ast_expr *literal, const expr *text, const expr **out) {
    static const struct {
        const char *name, *shape, *example;
    } forms[] = {{"DATE", "9-9-9", "2024-03-15"},
                 {"TIME", "9:9:9", "10:20:30"},
                 {"TIMESTAMP", "9-9-9 9:9:9", "2024-03-15 10:20:30.123"}};
    weir_type type = literal->type;
    size_t form = type.id - WEIR_DATE;
    const char *point = type.id == WEIR_DATE ? NULL : strchr(literal->text, '.');
    type.precision = point ? (int32_t)strlen(point + 1) : 0;
    bool good = has_shape(literal->text, arena_format(b->memory, "%s%s", forms[form].shape, point ? ".9" : "")) ||
                (type.id == WEIR_TIMESTAMP && has_shape(literal->text, forms[0].shape));
    if (good && type_is_sound(type) &&
        bind_constant(b, bind_cast(b, text, type, CAST_PLAIN), literal->pos, out) == WEIR_OK)
        return WEIR_OK;
    const char *hint = arena_format(b->memory, "Write it as %s '%s'.", forms[form].name, forms[form].example);
    return sql_reject(b->err, literal->pos, hint, "'%.60s' is not a valid %s", literal->text, forms[form].name);
}

weir_status bind_literal(binder *b, const ast_expr *literal, const expr **out) {
    weir_bytes text = {(const uint8_t *)literal->text, literal->text_size};
    weir_type type = literal->type;
    if (literal->kind == AST_NUMBER) {
        if (bind_number(b, text, out)) return WEIR_OK;
        return sql_reject(b->err, literal->pos,
                          "An exact number has at most 38 digits, and a DOUBLE ends near 1.8E308.",
                          "this number is out of range");
    }
    if (type.id == WEIR_NULL) {
        *out = expr_null(b->memory, type);
    } else if (type.id == WEIR_BOOLEAN) {
        int8_t value = toupper(*text.data) == 'T';
        *out = LITERAL_OF(b, type, value);
    } else if (weir_type_is_interval(type)) {
        int64_t count = strtoll(literal->text, NULL, 10);
        int32_t months = (int32_t)count;
        *out = type.id == WEIR_MONTHS ? LITERAL_OF(b, type, months) : LITERAL_OF(b, type, count);
    } else if (type_is_temporal(type)) {
        return bind_temporal(b, literal, expr_literal(b->memory, TYPE_STRING, text), out);
    } else {
        type.precision = (int32_t)(type.id == WEIR_CHAR ? weir_utf8_length(text) : text.size);
        *out = expr_literal(b->memory, type, text);
    }
    return WEIR_OK;
}

const expr *bind_int(binder *b, int32_t value) {
    return LITERAL_OF(b, TYPE_OF(WEIR_INT), value);
}

const expr *bind_text(binder *b, const char *text) {
    return expr_literal(b->memory, TYPE_STRING, weir_bytes_of(text));
}
