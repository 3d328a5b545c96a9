#include "weir/decimal.h"

#include <assert.h>
#include <math.h>

#include "common/digits.h"
#include "common/scan.h"

__extension__ typedef unsigned __int128 uint128;

/* A magnitude of 256 bits: room for the product of any two decimals. */
typedef struct {
    uint128 high, low;
} wide;

#define TIMES(a, b) ((uint128)(a) * (b))
#define THREE_POWERS(first) (first), TIMES(first, 10), TIMES(first, 100)
#define NINE_POWERS(first) THREE_POWERS(first), THREE_POWERS(TIMES(first, 1000)), THREE_POWERS(TIMES(first, 1000000))
#define E9 1000000000
#define E18 TIMES(E9, E9)
static const uint128 powers[WEIR_MAX_PRECISION + 1] = {
    NINE_POWERS(1), NINE_POWERS(E9), NINE_POWERS(E18), NINE_POWERS(TIMES(E18, E9)), THREE_POWERS(TIMES(E18, E18)),
};

static uint128 magnitude(weir_decimal value) {
    return value < 0 ? -(uint128)value : (uint128)value;
}

static int wide_compare(wide a, wide b) {
    if (a.high != b.high) return a.high < b.high ? -1 : 1;
    return (a.low > b.low) - (a.low < b.low);
}

static wide wide_add(wide a, wide b) {
    return (wide){a.high + b.high + (a.low + b.low < a.low), a.low + b.low};
}

static wide wide_subtract(wide a, wide b) {
    return (wide){a.high - b.high - (a.low < b.low), a.low - b.low};
}

static wide wide_product(uint128 a, uint128 b) {
    uint128 a_low = (uint64_t)a, a_high = a >> 64, b_low = (uint64_t)b, b_high = b >> 64;
    wide product = {a_high * b_high, a_low * b_low};
    if (!a_high && !b_high) return product;
    product = wide_add(product, (wide){a_high * b_low >> 64, a_high * b_low << 64});
    return wide_add(product, (wide){a_low * b_high >> 64, a_low * b_high << 64});
}

/* Multiplies by 10^exponent. False when the result needs more than 256 bits. */
static bool wide_scale_up(wide *value, int exponent) {
    for (; exponent > 0; exponent -= WEIR_MAX_PRECISION) {
        uint128 factor = powers[WEIR_MIN(exponent, WEIR_MAX_PRECISION)];
        wide low = wide_product(value->low, factor), high = wide_product(value->high, factor);
        *value = (wide){low.high + high.low, low.low};
        if (high.high || value->high < low.high) return false;
    }
    return true;
}

/* The divisor is below 2^255, so doubling the remainder cannot overflow. */
static wide wide_divide(wide dividend, wide divisor, wide *remainder) {
    if (!dividend.high && !divisor.high) {
        assert(divisor.low);
        *remainder = (wide){0, dividend.low % divisor.low};
        return (wide){0, dividend.low / divisor.low};
    }
    /* The dividend's bits leave at the top as the quotient's enter at the bottom. */
    wide rest = {0, 0}, bits = dividend;
    for (int i = 0; i < 256; i++) {
        rest = wide_add(rest, rest);
        rest.low |= bits.high >> 127;
        bits = wide_add(bits, bits);
        if (wide_compare(rest, divisor) < 0) continue;
        rest = wide_subtract(rest, divisor);
        bits.low |= 1;
    }
    *remainder = rest;
    return bits;
}

/* Rounds value * 10^shift / divisor. Scaling that overflows 256 bits means a result that is far too large, or zero. */
static bool round_ratio(bool negative, wide value, int shift, uint128 divisor, int precision, weir_decimal *out) {
    if (!wide_scale_up(&value, shift)) return false;
    wide denominator = {0, divisor}, remainder;
    if (!wide_scale_up(&denominator, -shift) || denominator.high >> 127) {
        value = (wide){0, 0};
    } else if (shift < 0 || divisor != 1) {
        value = wide_divide(value, denominator, &remainder);
        if (wide_compare(wide_add(remainder, remainder), denominator) >= 0) value = wide_add(value, (wide){0, 1});
    }
    if (value.high || value.low >= powers[precision]) return false;
    *out = negative ? -(weir_decimal)value.low : (weir_decimal)value.low;
    return true;
}

static wide aligned(weir_decimal value, int scale, int other_scale) {
    return wide_product(magnitude(value), powers[WEIR_MAX(other_scale - scale, 0)]);
}

weir_decimal weir_decimal_power(int exponent) {
    assert(exponent >= 0 && exponent <= WEIR_MAX_PRECISION);
    return (weir_decimal)powers[exponent];
}

bool weir_decimal_fits(weir_decimal value, int precision) {
    return magnitude(value) < powers[precision];
}

bool weir_decimal_rescale(weir_decimal value, int from_scale, int precision, int scale, weir_decimal *out) {
    return round_ratio(value < 0, (wide){0, magnitude(value)}, scale - from_scale, 1, precision, out);
}

int weir_decimal_compare(weir_decimal a, int a_scale, weir_decimal b, int b_scale) {
    if (a_scale == b_scale || (a < 0) != (b < 0)) return (a > b) - (a < b);
    int order = wide_compare(aligned(a, a_scale, b_scale), aligned(b, b_scale, a_scale));
    return a < 0 ? -order : order;
}

bool weir_decimal_compute(weir_arithmetic operation, weir_decimal a, int a_scale, weir_decimal b, int b_scale,
                          int precision, int scale, weir_decimal *out) {
    bool negative = a < 0, signs_differ = (a < 0) != (b < 0);
    if (operation == WEIR_MULTIPLY) {
        wide product = wide_product(magnitude(a), magnitude(b));
        return round_ratio(signs_differ, product, scale - a_scale - b_scale, 1, precision, out);
    }
    if (operation == WEIR_DIVIDE) {
        wide dividend = {0, magnitude(a)};
        return round_ratio(signs_differ, dividend, scale - a_scale + b_scale, magnitude(b), precision, out);
    }
    wide left = aligned(a, a_scale, b_scale), right = aligned(b, b_scale, a_scale), result;
    if (operation == WEIR_REMAINDER) {
        wide_divide(left, right, &result);
    } else if (signs_differ == (operation == WEIR_SUBTRACT)) {
        result = wide_add(left, right);
    } else if (wide_compare(left, right) >= 0) {
        result = wide_subtract(left, right);
    } else {
        result = wide_subtract(right, left);
        negative = !negative;
    }
    return round_ratio(negative, result, scale - WEIR_MAX(a_scale, b_scale), 1, precision, out);
}

/* Writes at least min_count digits, and at most 39, and returns how many. */
static int write_digits(uint8_t *out, uint128 value, int min_count) {
    const int low_count = 19;
    if (value >> 64 == 0) {
        int count = digits_count((uint64_t)value);
        if (count < min_count) count = min_count;
        digits_write(out, (uint64_t)value, count);
        return count;
    }
    int count = write_digits(out, value / powers[low_count], min_count - low_count);
    digits_write(out + count, (uint64_t)(value % powers[low_count]), low_count);
    return count + low_count;
}

double weir_decimal_to_double(weir_decimal value, int scale) {
    /* A double holds both of these exactly, so the division is the only rounding. */
    if (magnitude(value) >> 53 == 0 && scale <= 19) return (double)(int64_t)value / (double)(uint64_t)powers[scale];
    uint8_t text[48] = {0};
    int count = write_digits(text, magnitude(value), 1);
    text[count] = 'e';
    text[count + 1] = '-';
    digits_write(text + count + 2, (uint64_t)scale, 2);
    double result = strtod((const char *)text, NULL);
    return value < 0 ? -result : result;
}

bool weir_decimal_from_double(double value, int precision, int scale, weir_decimal *out) {
    if (!isfinite(value)) return false;
    digits_scientific shortest = value == 0 ? (digits_scientific){0} : digits_of_double(value);
    return round_ratio(value < 0, (wide){0, shortest.digits}, scale + shortest.exponent, 1, precision, out);
}

/* An exponent saturates far beyond the length of any text, where its size no longer matters. */
static bool scan_exponent(weir_bytes *text, int64_t *exponent) {
    *exponent = 0;
    if (!scan_byte(text, 'e') && !scan_byte(text, 'E')) return true;
    int sign = scan_sign(text);
    weir_bytes digits = scan_digits(text, SIZE_MAX);
    for (size_t i = 0; i < digits.size && *exponent < INT64_MAX / 100; i++)
        *exponent = *exponent * 10 + (digits.data[i] - '0');
    *exponent *= sign;
    return digits.size > 0;
}

/* Counts through the digits on both sides of the point, and on into zeros. */
static unsigned digit_at(weir_bytes whole, weir_bytes fraction, size_t index) {
    if (index < whole.size) return whole.data[index] - '0';
    return index - whole.size < fraction.size ? fraction.data[index - whole.size] - '0' : 0;
}

/* The usual text: a few digits, with just as many behind the point as the scale asks for. */
static bool parse_plain(weir_bytes text, size_t scale, uint64_t *value) {
    if (text.size <= scale || text.size > 19) return false;
    size_t point = scale ? text.size - scale - 1 : text.size;
    *value = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = text.data[i] - (unsigned)'0';
        if (i == point ? text.data[i] != '.' : digit > 9) return false;
        if (i != point) *value = *value * 10 + digit;
    }
    return true;
}

weir_parse_result weir_decimal_parse(weir_bytes text, int precision, int scale, weir_decimal *out) {
    int sign = scan_sign(&text);
    uint64_t plain;
    if (parse_plain(text, (size_t)scale, &plain) && plain < powers[precision]) {
        *out = sign * (weir_decimal)plain;
        return WEIR_PARSED;
    }
    weir_bytes whole = scan_digits(&text, SIZE_MAX), fraction = {0};
    if (scan_byte(&text, '.')) fraction = scan_digits(&text, SIZE_MAX);
    size_t written = whole.size + fraction.size;
    int64_t exponent;
    if (!written || !scan_exponent(&text, &exponent) || text.size) return WEIR_PARSE_MALFORMED;

    int64_t kept = (int64_t)whole.size + exponent + scale;
    uint128 value = 0;
    for (int64_t i = 0; i < kept && (value || (size_t)i < written); i++) {
        if (value >= powers[WEIR_MAX_PRECISION - 1]) return WEIR_PARSE_OUT_OF_RANGE;
        value = value * 10 + digit_at(whole, fraction, (size_t)i);
    }
    if (kept >= 0 && digit_at(whole, fraction, (size_t)kept) >= 5) value++;
    if (value >= powers[precision]) return WEIR_PARSE_OUT_OF_RANGE;
    *out = sign * (weir_decimal)value;
    return WEIR_PARSED;
}

void weir_decimal_format(weir_buffer *out, weir_decimal value, int scale) {
    if (value < 0) weir_buffer_append_byte(out, '-');
    uint8_t *text = weir_buffer_reserve(out, WEIR_MAX_PRECISION + 2);
    int count = write_digits(text, magnitude(value), scale + 1);
    if (scale) {
        for (int i = count; i > count - scale; i--) text[i] = text[i - 1];
        text[count++ - scale] = '.';
    }
    out->size += (size_t)count;
}
