/* Functions of numbers. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/digits.h"
#include "sql/expr/kernels.h"
#include "weir/decimal.h"

static weir_status give_decimal(call *c, weir_decimal value) {
    if (!weir_decimal_fits(value, c->type.precision)) return give_null(c);
    weir_column_append_decimal(c->out, value);
    return WEIR_OK;
}

KERNEL(absolute) {
    if (weir_type_is_real(c->type)) return give_real(c, fabs(ARG_REAL(0)));
    if (c->type.id != WEIR_DECIMAL)
        return give_int(c, ARG_INT(0) < 0 ? (int64_t)(0 - (uint64_t)ARG_INT(0)) : ARG_INT(0));
    weir_decimal value = weir_value_decimal(ARG(0));
    return give_decimal(c, value < 0 ? -value : value);
}

KERNEL(signum) {
    if (weir_type_is_real(c->type)) return give_real(c, ARG_REAL(0) > 0 ? 1 : ARG_REAL(0) < 0 ? -1 : ARG_REAL(0));
    if (c->type.id != WEIR_DECIMAL) return give_int(c, (ARG_INT(0) > 0) - (ARG_INT(0) < 0));
    weir_decimal value = weir_value_decimal(ARG(0));
    return give_decimal(c, ((value > 0) - (value < 0)) * weir_decimal_power(c->type.scale));
}

typedef enum { ROUND_DOWNWARD, ROUND_UPWARD, ROUND_HALF_AWAY, ROUND_INWARD } rounding;

/* Without its last `count` digits. */
static weir_decimal drop_digits(weir_decimal value, int64_t count, rounding way) {
    if (count <= 0) return value;
    if (count > WEIR_MAX_PRECISION) return 0;
    weir_decimal unit = weir_decimal_power((int)count), kept = value / unit, rest = value % unit;
    if (way == ROUND_HALF_AWAY) return kept + (rest >= unit / 2) - (rest <= -unit / 2);
    return kept + (way == ROUND_UPWARD && rest > 0) - (way == ROUND_DOWNWARD && rest < 0);
}

static bool rounding_resolve(const function *f, signature *s) {
    s->result = s->args[0];
    weir_bytes given;
    if (s->result.id != WEIR_DECIMAL || (s->count == 2 && !signature_constant(s, 1, &given))) return true;
    int64_t digits = s->count == 2 ? WEIR_MAX(weir_value_int(given), 0) : 0;
    if (digits >= s->result.scale) return true;
    if (f->variant >= ROUND_HALF_AWAY) s->result.precision -= s->result.scale - (int32_t)digits - 1;
    s->result.scale = (int32_t)digits;
    return true;
}

/* By the shortest digits that read back, as Java's BigDecimal does, so 1.005 rounds up. */
static double round_real(double value, int64_t digits, rounding way, bool single) {
    if (way <= ROUND_UPWARD) return way == ROUND_UPWARD ? ceil(value) : floor(value);
    if (!isfinite(value) || value == 0) return value + 0.0;
    digits_scientific number = single ? digits_of_float((float)value) : digits_of_double(value);
    int64_t dropped = -digits - number.exponent;
    if (dropped <= 0) return value;
    char text[64];
    snprintf(text, sizeof text, "%" PRIu64 "e%" PRId64, (uint64_t)drop_digits(number.digits, dropped, way), -digits);
    return copysign(strtod(text, NULL), value) + 0.0;
}

KERNEL(rounded) {
    int64_t digits = WEIR_MAX(WEIR_MIN(ARG_INT_OR(1, 0), 1000), -1000);
    if (weir_type_is_real(c->type))
        return give_real(c, round_real(ARG_REAL(0), digits, c->variant, c->type.id == WEIR_FLOAT));
    int32_t scale = c->args[0].type.scale;
    digits = WEIR_MIN(digits, scale);
    weir_decimal value =
        drop_digits(c->type.id == WEIR_DECIMAL ? weir_value_decimal(ARG(0)) : ARG_INT(0), scale - digits, c->variant);
    int64_t zeros = c->type.scale - digits;
    if (value && (zeros < 0 || zeros > WEIR_MAX_PRECISION ||
                  __builtin_mul_overflow(value, weir_decimal_power((int)zeros), &value)))
        return give_null(c);
    return c->type.id == WEIR_DECIMAL ? give_decimal(c, value) : give_int(c, (int64_t)value);
}

#define REAL_KERNEL(name, value)    \
    KERNEL(name) {                  \
        double x = ARG_REAL(0);     \
        return give_real(c, value); \
    }

REAL_KERNEL(square_root, sqrt(x))
REAL_KERNEL(exponential, exp(x))
REAL_KERNEL(logarithm, c->arg_count == 2 ? log(ARG_REAL(1)) / log(x) : log(x))
REAL_KERNEL(logarithm_2, log(x) / M_LN2)
REAL_KERNEL(logarithm_10, log10(x))
REAL_KERNEL(sine, sin(x))
REAL_KERNEL(cosine, cos(x))
REAL_KERNEL(tangent, tan(x))
REAL_KERNEL(cotangent, 1 / tan(x))
REAL_KERNEL(arc_sine, asin(x))
REAL_KERNEL(arc_cosine, acos(x))
REAL_KERNEL(arc_tangent, c->arg_count == 2 ? atan2(x, ARG_REAL(1)) : atan(x))
REAL_KERNEL(hyperbolic_sine, sinh(x))
REAL_KERNEL(hyperbolic_cosine, cosh(x))
REAL_KERNEL(hyperbolic_tangent, tanh(x))
REAL_KERNEL(degrees, (180 / M_PI) * x)
REAL_KERNEL(radians, (M_PI / 180) * x)
/* C takes 1 to any power to be 1, and Java does not. */
REAL_KERNEL(power, fabs(x) == 1 && !isfinite(ARG_REAL(1)) ? NAN : pow(x, ARG_REAL(1)))

KERNEL(constant) {
    (void)i;
    return give_real(c, c->variant ? M_PI : M_E);
}

/* The variant is the bits of one digit. */
KERNEL(in_base) {
    char text[64], *start = text + sizeof text;
    uint64_t rest = (uint64_t)ARG_INT(0);
    do *--start = "0123456789ABCDEF"[rest & ((1U << c->variant) - 1)];
    while (rest >>= c->variant);
    return give(c, i, (weir_bytes){(uint8_t *)start, (size_t)(text + sizeof text - start)});
}

#define OF_REAL(title, function, sentence) \
    { title, .usage = title "(number)", .doc = (sentence), .takes = "D", GIVES(WEIR_DOUBLE), .kernel = (function) }
#define ROUNDING(way) .variant = (way), .resolve = rounding_resolve, .kernel = rounded

const function math_functions[] = {
    {"ABS", .usage = "ABS(number)", .doc = "The absolute value.", .takes = "N", .resolve = as_first_resolve,
     .kernel = absolute},
    {"SIGN", .usage = "SIGN(number)", .doc = "-1, 0 or 1.", .takes = "N", .resolve = as_first_resolve,
     .kernel = signum},
    {"FLOOR", .usage = "FLOOR(number)", .doc = "Rounds down.", .takes = "N", ROUNDING(ROUND_DOWNWARD)},
    {"CEIL", "CEILING", "CEIL(number)", "Rounds up.", .takes = "N", ROUNDING(ROUND_UPWARD)},
    {"ROUND", .usage = "ROUND(number [, digits])", .doc = "Rounds half away from zero. digits may be negative.",
     .takes = "N|I", ROUNDING(ROUND_HALF_AWAY)},
    {"TRUNCATE", .usage = "TRUNCATE(number [, digits])", .doc = "Rounds toward zero.", .takes = "N|I",
     ROUNDING(ROUND_INWARD)},
    {"POWER", .usage = "POWER(base, exponent)", .doc = "The power, as a DOUBLE.", .takes = "DD", GIVES(WEIR_DOUBLE),
     .kernel = power},
    OF_REAL("SQRT", square_root, "The square root."),
    OF_REAL("EXP", exponential, "e to this power."),
    OF_REAL("LN", logarithm, "The natural logarithm."),
    {"LOG", .usage = "LOG([base,] number)", .doc = "The logarithm, natural by default.", .takes = "D|D",
     GIVES(WEIR_DOUBLE), .kernel = logarithm},
    OF_REAL("LOG2", logarithm_2, "The logarithm to base 2."),
    OF_REAL("LOG10", logarithm_10, "The logarithm to base 10."),
    OF_REAL("SIN", sine, "The sine of an angle in radians."),
    OF_REAL("COS", cosine, "The cosine."),
    OF_REAL("TAN", tangent, "The tangent."),
    OF_REAL("COT", cotangent, "The cotangent."),
    OF_REAL("ASIN", arc_sine, "The arc sine."),
    OF_REAL("ACOS", arc_cosine, "The arc cosine."),
    OF_REAL("ATAN", arc_tangent, "The arc tangent."),
    {"ATAN2", .usage = "ATAN2(y, x)", .doc = "The angle of a point.", .takes = "DD", GIVES(WEIR_DOUBLE),
     .kernel = arc_tangent},
    OF_REAL("SINH", hyperbolic_sine, "The hyperbolic sine."),
    OF_REAL("COSH", hyperbolic_cosine, "The hyperbolic cosine."),
    OF_REAL("TANH", hyperbolic_tangent, "The hyperbolic tangent."),
    OF_REAL("DEGREES", degrees, "Radians as degrees."),
    OF_REAL("RADIANS", radians, "Degrees as radians."),
    {"PI", .usage = "PI()", .doc = "3.14159...", .takes = "", GIVES(WEIR_DOUBLE), .variant = true, .kernel = constant},
    {"E", .usage = "E()", .doc = "2.71828...", .takes = "", GIVES(WEIR_DOUBLE), .kernel = constant},
    {"BIN", .usage = "BIN(integer)", .doc = "Its 64 bits, without leading zeros.", .takes = "I", GIVES_STRING,
     .variant = 1, .kernel = in_base},
    {"HEX", .usage = "HEX(integer)", .doc = "The same in hexadecimal digits.", .takes = "I", GIVES_STRING, .variant = 4,
     .kernel = in_base},
    {0},
};
