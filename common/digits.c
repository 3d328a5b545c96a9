#include "common/digits.h"

#include <pthread.h>

__extension__ typedef unsigned __int128 uint128;

int digits_count(uint64_t value) {
    int count = 1;
    for (; value >= 10000; value /= 10000) count += 4;
    return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

void digits_write(uint8_t *out, uint64_t value, int count) {
    /* Two at a time halves the chain of wide divisions that each wait for the one before. */
    for (; count >= 2; count -= 2, value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        out[count - 2] = (uint8_t)('0' + pair / 10);
        out[count - 1] = (uint8_t)('0' + pair % 10);
    }
    if (count) out[0] = (uint8_t)('0' + value % 10);
}

void digits_append(weir_buffer *out, uint64_t value, int min_count) {
    int count = digits_count(value);
    if (count < min_count) count = min_count;
    digits_write(weir_buffer_reserve(out, (size_t)count), value, count);
    out->size += (size_t)count;
}

/* The rest is Raffaello Giulietti's Schubfach method. The reals that round to a given float form an interval. Divided
 * by the right power of ten, it holds at least one integer and at most one multiple of ten, so there are only four
 * candidates for the digits. */

enum { MIN_POWER = -292, MAX_POWER = 324, LIMBS = 16 };

/* The leading 128 bits of each power of ten, rounded up. They are those of the same power of five. */
static uint128 leading_bits[MAX_POWER - MIN_POWER + 1];
static pthread_once_t leading_bits_once = PTHREAD_ONCE_INIT;

static uint128 top_128_bits(const uint64_t *limbs) {
    int top = LIMBS - 1;
    while (top > 2 && !limbs[top]) top--;
    int gap = __builtin_clzll(limbs[top]);
    uint128 bits = (uint128)limbs[top] << 64 | limbs[top - 1];
    return bits << gap | (uint128)limbs[top - 2] >> (64 - gap);
}

static void compute_leading_bits(void) {
    const int last_exact_power = 55; /* 5^55 < 2^128 < 5^56 */
    uint64_t growing[LIMBS] = {[2] = 1}, shrinking[LIMBS] = {[LIMBS - 1] = (uint64_t)1 << 63};
    for (int power = 0; power <= MAX_POWER; power++) {
        leading_bits[power - MIN_POWER] = top_128_bits(growing) + (power > last_exact_power);
        uint128 carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64) {
            carry += (uint128)growing[i] * 5;
            growing[i] = (uint64_t)carry;
        }
    }
    for (int power = -1; power >= MIN_POWER; power--) {
        uint128 rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 5) {
            rest = rest << 64 | shrinking[i];
            shrinking[i] = (uint64_t)(rest / 5);
        }
        leading_bits[power - MIN_POWER] = top_128_bits(shrinking) + 1;
    }
}

/* factor * value / 2^128. An inexact result is made odd, so that it compares rightly with every even number. */
static uint64_t scale_to_odd(uint128 factor, uint64_t value) {
    uint128 product = (factor >> 64) * value + ((uint128)(uint64_t)factor * value >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The arguments count quarters, and the result whole units. */
static uint64_t roundest_between(uint64_t low, uint64_t value, uint64_t high) {
    uint64_t below = value / 4, ten_below = below - below % 10;
    if (below >= 10 && low <= ten_below * 4) return ten_below;
    if (below >= 10 && (ten_below + 10) * 4 <= high) return ten_below + 10;
    if (below * 4 < low) return below + 1;
    if ((below + 1) * 4 > high) return below;
    return below + (value % 4 == 3 || (value % 4 == 2 && below % 2));
}

/* Takes the fields of an IEEE 754 number, whose smallest step is 2^min_exponent. */
static digits_scientific shortest(uint64_t fraction, int biased_exponent, int fraction_bits, int min_exponent) {
    pthread_once(&leading_bits_once, compute_leading_bits);
    uint64_t significand = biased_exponent ? fraction | (uint64_t)1 << fraction_bits : fraction;
    int binary = min_exponent + (biased_exponent ? biased_exponent - 1 : 0);
    bool narrow_below = fraction == 0 && biased_exponent > 1;

    /* In fixed point: log10(2), log10(4/3) and log2(10). */
    int decimal = (binary * 1262611 - (narrow_below ? 524031 : 0)) >> 22;
    int shift = binary + (-decimal * 1741647 >> 19) + 1;
    uint128 factor = leading_bits[-decimal - MIN_POWER];

    /* A reader rounds ties to even, so the interval of an odd significand lacks its ends. */
    uint64_t quarters = significand * 4, open = significand % 2;
    uint64_t low = scale_to_odd(factor, (quarters - (narrow_below ? 1 : 2)) << shift) + open;
    uint64_t high = scale_to_odd(factor, (quarters + 2) << shift) - open;
    digits_scientific result = {roundest_between(low, scale_to_odd(factor, quarters << shift), high), decimal};
    for (; result.digits % 10000 == 0; result.digits /= 10000) result.exponent += 4;
    for (; result.digits % 10 == 0; result.digits /= 10) result.exponent++;
    return result;
}

digits_scientific digits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return shortest(bits & (((uint64_t)1 << 52) - 1), (int)(bits >> 52 & 0x7ff), 52, -1074);
}

digits_scientific digits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return shortest(bits & ((1U << 23) - 1), (int)(bits >> 23 & 0xff), 23, -149);
}

void digits_append_hex(weir_buffer *out, weir_bytes bytes) {
    static const char digits[] = "0123456789abcdef";
    uint8_t *to = weir_buffer_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        *to++ = digits[bytes.data[i] >> 4];
        *to++ = digits[bytes.data[i] & 15];
    }
    out->size += 2 * bytes.size;
}

void digits_append_uuid(weir_buffer *out, const uint8_t bytes[16]) {
    static const size_t starts[] = {0, 4, 6, 8, 10, 16};
    for (size_t i = 1; i < WEIR_COUNT(starts); i++) {
        if (i > 1) weir_buffer_append_byte(out, '-');
        digits_append_hex(out, (weir_bytes){bytes + starts[i - 1], starts[i] - starts[i - 1]});
    }
}
