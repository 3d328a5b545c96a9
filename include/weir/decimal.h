/* Exact arithmetic on DECIMAL values, which are integers with a scale (0 to 38) kept in their type.
 * Results round half away from zero. A function that returns bool returns false when the result has more than
 * `precision` digits. */
#ifndef WEIR_DECIMAL_H
#define WEIR_DECIMAL_H

#include "weir/types.h"

typedef enum { WEIR_PARSED, WEIR_PARSE_MALFORMED, WEIR_PARSE_OUT_OF_RANGE } weir_parse_result;

typedef enum { WEIR_ADD, WEIR_SUBTRACT, WEIR_MULTIPLY, WEIR_DIVIDE, WEIR_REMAINDER } weir_arithmetic;

/* 10^exponent, for 0 to 38. */
weir_decimal weir_decimal_power(int exponent);
bool weir_decimal_fits(weir_decimal value, int precision);
bool weir_decimal_rescale(weir_decimal value, int from_scale, int precision, int scale, weir_decimal *out);
/* Negative, zero or positive. */
int weir_decimal_compare(weir_decimal a, int a_scale, weir_decimal b, int b_scale);
/* Computes exactly and rounds once. b is not zero for DIVIDE and REMAINDER. */
bool weir_decimal_compute(weir_arithmetic operation, weir_decimal a, int a_scale, weir_decimal b, int b_scale,
                          int precision, int scale, weir_decimal *out);
/* The nearest double. */
double weir_decimal_to_double(weir_decimal value, int scale);
/* From the shortest digits that read back as value, so 1.005 rounds to 1.01. False for NaN and infinities too. */
bool weir_decimal_from_double(double value, int precision, int scale, weir_decimal *out);
/* Reads [+-]digits[.digits][e[+-]digits] of any length, with nothing around it. */
weir_parse_result weir_decimal_parse(weir_bytes text, int precision, int scale, weir_decimal *out);
/* Plain notation at full scale. */
void weir_decimal_format(weir_buffer *out, weir_decimal value, int scale);

#endif
