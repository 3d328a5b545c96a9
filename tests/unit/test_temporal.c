#include "unit.h"

#include <time.h>

#include "common/zone_rule.h"
#include "weir/temporal.h"

static weir_timestamp timestamp_of(const char *text) {
    weir_timestamp value;
    assert_true(weir_timestamp_parse(weir_bytes_of(text), &value));
    return value;
}

static void expect_timestamp(weir_timestamp value, int precision, const char *expected) {
    weir_buffer text = {0};
    weir_timestamp_format(&text, value, precision);
    assert_string_equal(weir_buffer_text(&text), expected);
    weir_buffer_free(&text);
}

static const weir_zone *zone_named(const char *name) {
    const weir_zone *zone;
    weir_error err;
    assert_ok(weir_zone_find(name, &zone, &err), &err);
    return zone;
}

static void every_day_of_ten_thousand_years_follows_the_one_before(void **state) {
    (void)state;
    int32_t days = -719528;
    for (weir_date date = {0, 1, 1}; date.year <= 9999; days++) {
        weir_date back = weir_date_from_days(days);
        assert_true(weir_date_to_days(date) == days && !memcmp(&back, &date, sizeof date));
        date.day++;
        if (!weir_date_is_valid(date)) date = (weir_date){date.year + date.month / 12, date.month % 12 + 1, 1};
    }
    assert_int_equal(days, 2932897);
}

static void text_is_parsed_as_a_cast_does(void **state) {
    (void)state;
    expect_timestamp(timestamp_of("1969-12-31 23:59:59.5"), 3, "1969-12-31 23:59:59.500");
    expect_timestamp(timestamp_of("0000-1-5 7:5:9.999999999"), 4, "0000-01-05 07:05:09.9999");
    expect_timestamp(timestamp_of("9999-12-31"), 0, "9999-12-31 00:00:00");
    int32_t days;
    assert_true(weir_date_parse(weir_bytes_of("1970-1-5 10:20:30"), &days) && days == 4);
    assert_true(weir_date_parse(weir_bytes_of("1970-02"), &days) && days == 31);
    int64_t nanos;
    assert_true(weir_time_parse(weir_bytes_of("0:01:01.25"), &nanos) && nanos == 61250000000);
    assert_int_equal(weir_nanos_truncate(nanos, 1), 61200000000);
}

static void impossible_times_are_refused(void **state) {
    (void)state;
    static const char *const dates[] = {"",           "soon",  "2023-02-29",  "0000-00-00", "2024-13-01",
                                        "15/03/2024", "2024-", "10000-01-01", "2024-01-011"};
    static const char *const times[] = {"", "24:00:00", "10:60:00", "10:20:60", "10:", "10:20.5", "1:2:3.0123456789"};
    static const char *const timestamps[] = {"2024-03", "24-03-15", "2024-03-15 10:20", "2024-03-15 10:20:30+08"};
    int32_t days;
    int64_t nanos;
    weir_timestamp value;
    for (size_t i = 0; i < WEIR_COUNT(dates); i++) assert_false(weir_date_parse(weir_bytes_of(dates[i]), &days));
    for (size_t i = 0; i < WEIR_COUNT(times); i++) assert_false(weir_time_parse(weir_bytes_of(times[i]), &nanos));
    for (size_t i = 0; i < WEIR_COUNT(timestamps); i++)
        assert_false(weir_timestamp_parse(weir_bytes_of(timestamps[i]), &value));
}

static void offsets_agree_with_the_c_library(void **state) {
    (void)state;
    static const char *const names[] = {"America/New_York",    "Asia/Shanghai", "Europe/Dublin", "America/Nuuk",
                                        "Australia/Lord_Howe", "Pacific/Apia",  "Asia/Jerusalem"};
    uint64_t seed = 3;
    for (size_t i = 0; i < WEIR_COUNT(names); i++) {
        const weir_zone *zone = zone_named(names[i]);
        setenv("TZ", names[i], 1);
        tzset();
        for (int round = 0; round < 20000; round++) {
            time_t instant = (time_t)(unit_random(&seed) % (round % 2 ? 6000000000 : 250000000000)) - 3000000000;
            struct tm expected;
            assert_int_equal(weir_zone_offset(zone, instant), localtime_r(&instant, &expected)->tm_gmtoff);
            weir_timestamp local = weir_zone_to_local(zone, (weir_timestamp){instant, 0});
            weir_timestamp back = weir_zone_to_instant(zone, local);
            assert_true(back.seconds <= instant && weir_zone_to_local(zone, back).seconds == local.seconds);
        }
    }
}

static void gaps_move_later_and_overlaps_take_the_earlier_instant(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"2024-03-10 02:30:00", "2024-03-10 07:30:00"}, {"2024-11-03 01:30:00", "2024-11-03 05:30:00"},
        {"2024-11-03 02:00:00", "2024-11-03 07:00:00"}, {"9024-03-14 02:30:00", "9024-03-14 07:30:00"},
        {"9024-03-14 03:00:00", "9024-03-14 07:00:00"}, {"9024-11-07 01:30:00", "9024-11-07 05:30:00"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        expect_timestamp(weir_zone_to_instant(zone_named("America/New_York"), timestamp_of(cases[i][0])), 0,
                         cases[i][1]);
}

static void rules_may_count_days_of_the_year(void **state) {
    (void)state;
    zone_rule rule;
    assert_true(zone_rule_parse(weir_bytes_of("AAA0BBB,59/0,J60/1"), &rule));
    zone_period leap_day = zone_rule_period(&rule, timestamp_of("2024-02-29").seconds);
    assert_int_equal(leap_day.offset, 3600);
    assert_int_equal(leap_day.end_seconds, timestamp_of("2024-03-01").seconds);
    assert_false(zone_rule_parse(weir_bytes_of("AAA0BBB,M13.1.0,M1.1.0"), &rule));
}

static void zones_are_names_or_offsets_and_never_paths(void **state) {
    (void)state;
    assert_int_equal(weir_zone_offset(zone_named("GMT+8"), 0), 28800);
    assert_int_equal(weir_zone_offset(zone_named("UTC-05:30"), 0), -19800);
    assert_int_equal(weir_zone_offset(zone_named("Etc/GMT+8"), 0), -28800);
    static const char *const refused[] = {"",       "Mars/Olympus", "Asia", "../zoneinfo/UTC", "Asia/../UTC", "/UTC",
                                          "+19:00", "+08:60",       "+08:", "zone.tab"};
    const weir_zone *zone;
    weir_error err;
    for (size_t i = 0; i < WEIR_COUNT(refused); i++)
        assert_int_equal(weir_zone_find(refused[i], &zone, &err), WEIR_INVALID);
}

static void the_system_zone_comes_from_tz(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {":Asia/Tokyo", "Asia/Tokyo"}, {"/usr/share/zoneinfo/Europe/Oslo", "Europe/Oslo"}, {"CST-8", "+08:00"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        setenv("TZ", cases[i][0], 1);
        assert_string_equal(weir_zone_system_name(), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_of_ten_thousand_years_follows_the_one_before),
        cmocka_unit_test(text_is_parsed_as_a_cast_does),
        cmocka_unit_test(impossible_times_are_refused),
        cmocka_unit_test(offsets_agree_with_the_c_library),
        cmocka_unit_test(gaps_move_later_and_overlaps_take_the_earlier_instant),
        cmocka_unit_test(rules_may_count_days_of_the_year),
        cmocka_unit_test(zones_are_names_or_offsets_and_never_paths),
        cmocka_unit_test(the_system_zone_comes_from_tz),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
