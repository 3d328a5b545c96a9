#include "unit.h"

#include <math.h>

#include "weir/decimal.h"

#define NINES "99999999999999999999999999999999999999"
#define TOO_LARGE "too large"

typedef struct {
    weir_decimal value;
    int scale;
} number;

static number number_of(const char *text) {
    const char *point = strchr(text, '.');
    number n = {.scale = point ? (int)strlen(point + 1) : 0};
    assert_int_equal(weir_decimal_parse(weir_bytes_of(text), 38, n.scale, &n.value), WEIR_PARSED);
    return n;
}

static number random_number(uint64_t *seed, int max_digits) {
    weir_decimal value = (weir_decimal)(unit_random(seed) >> 1) << 64 | unit_random(seed);
    value %= weir_decimal_power(1 + (int)(unit_random(seed) % max_digits));
    return (number){unit_random(seed) % 2 ? value : -value, (int)(unit_random(seed) % (max_digits + 1))};
}

static void expect(bool fits, weir_decimal value, int scale, const char *expected) {
    weir_buffer text = {0};
    if (fits) weir_decimal_format(&text, value, scale);
    assert_string_equal(fits ? weir_buffer_text(&text) : TOO_LARGE, expected);
    weir_buffer_free(&text);
}

static void parsing_rounds_half_away_from_zero(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"1.005", "1.01"},
        {"-1.005", "-1.01"},
        {"1.00499999999999999999999999999999999999999999", "1.00"},
        {"1e2", "100.00"},
        {".5", "0.50"},
        {"+7.", "7.00"},
        {"-0.004", "0.00"},
        {"5E-3", "0.01"},
        {"5e-4", "0.00"},
        {"9999.994", "9999.99"},
        {"9999.995", TOO_LARGE},
        {"0e99999999999999999999999", "0.00"},
        {"1e99999999999999999999999", TOO_LARGE},
        {"1e-99999999999999999999999", "0.00"},
        {"00000000000000000000000000000000000000000012", "12.00"},
        {NINES NINES "e-74", "100.00"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        weir_decimal value = 0;
        weir_parse_result result = weir_decimal_parse(weir_bytes_of(cases[i][0]), 6, 2, &value);
        assert_int_not_equal(result, WEIR_PARSE_MALFORMED);
        expect(result == WEIR_PARSED, value, 2, cases[i][1]);
    }
}

static void malformed_text_is_refused(void **state) {
    (void)state;
    static const char *const cases[] = {"", "-", ".", "1.2.3", "1e", "1e+", "e5", " 1", "1 ", "--1", "0x1", "NaN"};
    weir_decimal value;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_int_equal(weir_decimal_parse(weir_bytes_of(cases[i]), 10, 2, &value), WEIR_PARSE_MALFORMED);
}

static void arithmetic_is_exact_until_one_rounding(void **state) {
    (void)state;
    static const struct {
        const char *a;
        weir_arithmetic operation;
        int scale;
        const char *b, *expected;
    } cases[] = {
        {NINES, WEIR_ADD, 0, "0.4", NINES},
        {NINES, WEIR_ADD, 0, "0.5", TOO_LARGE},
        {"1.25", WEIR_SUBTRACT, 1, "3", "-1.8"},
        {"-1", WEIR_SUBTRACT, 0, "-1", "0"},
        {NINES, WEIR_MULTIPLY, 0, "0." NINES, "99999999999999999999999999999999999998"},
        {NINES, WEIR_MULTIPLY, 38, NINES, TOO_LARGE},
        {"-2", WEIR_DIVIDE, 38, "3", "-0.66666666666666666666666666666666666667"},
        {NINES, WEIR_DIVIDE, 38, "0." NINES, TOO_LARGE},
        {"0.5", WEIR_DIVIDE, 38, "0." NINES, "0.50000000000000000000000000000000000001"},
        {"-7.5", WEIR_REMAINDER, 1, "2", "-1.5"},
        {NINES, WEIR_REMAINDER, 38, "-0." NINES, "0.00000000000000000000000000000000000000"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        number a = number_of(cases[i].a), b = number_of(cases[i].b);
        weir_decimal out = 0;
        bool fits =
            weir_decimal_compute(cases[i].operation, a.value, a.scale, b.value, b.scale, 38, cases[i].scale, &out);
        expect(fits, out, cases[i].scale, cases[i].expected);
    }
}

static void doubles_convert_by_their_shortest_digits(void **state) {
    (void)state;
    static const struct {
        double value;
        const char *expected;
    } cases[] = {{1.005, "1.01"},    {-2.675, "-2.68"}, {-0.0, "0.00"},       {1e-300, "0.00"},
                 {1e300, TOO_LARGE}, {NAN, TOO_LARGE},  {INFINITY, TOO_LARGE}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        weir_decimal out = 0;
        bool fits = weir_decimal_from_double(cases[i].value, 10, 2, &out);
        expect(fits, out, 2, cases[i].expected);
    }
}

static void text_reads_back_and_agrees_with_strtod_and_rescale(void **state) {
    (void)state;
    uint64_t seed = 1;
    weir_buffer text = {0};
    for (int i = 0; i < 20000; i++, text.size = 0) {
        number n = random_number(&seed, 38);
        weir_decimal_format(&text, n.value, n.scale);
        assert_true(number_of(weir_buffer_text(&text)).value == n.value);
        assert_true(strtod(weir_buffer_text(&text), NULL) == weir_decimal_to_double(n.value, n.scale));

        int scale = (int)(unit_random(&seed) % 39);
        weir_decimal parsed = 0, rescaled = 0;
        assert_int_equal(weir_decimal_parse(weir_buffer_view(&text), 38, scale, &parsed) == WEIR_PARSED,
                         weir_decimal_rescale(n.value, n.scale, 38, scale, &rescaled));
        assert_true(parsed == rescaled);
    }
    weir_buffer_free(&text);
}

static void division_undoes_multiplication_and_order_follows_subtraction(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        number a = random_number(&seed, 18), b = random_number(&seed, 18);
        int scale = a.scale + b.scale;
        weir_decimal product, quotient, difference;
        assert_true(weir_decimal_compute(WEIR_SUBTRACT, a.value, a.scale, b.value, b.scale, 38, 18, &difference));
        assert_int_equal(weir_decimal_compare(a.value, a.scale, b.value, b.scale), (difference > 0) - (difference < 0));
        if (!b.value) continue;
        assert_true(weir_decimal_compute(WEIR_MULTIPLY, a.value, a.scale, b.value, b.scale, 38, scale, &product));
        assert_true(weir_decimal_compute(WEIR_DIVIDE, product, scale, b.value, b.scale, 38, 20, &quotient));
        assert_int_equal(weir_decimal_compare(quotient, 20, a.value, a.scale), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parsing_rounds_half_away_from_zero),
        cmocka_unit_test(malformed_text_is_refused),
        cmocka_unit_test(arithmetic_is_exact_until_one_rounding),
        cmocka_unit_test(doubles_convert_by_their_shortest_digits),
        cmocka_unit_test(text_reads_back_and_agrees_with_strtod_and_rescale),
        cmocka_unit_test(division_undoes_multiplication_and_order_follows_subtraction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
