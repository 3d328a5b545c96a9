/* The yearly rule of a time zone, in the POSIX form that ends a TZif file: CET-1CEST,M3.5.0,M10.5.0/3. */
#ifndef COMMON_ZONE_RULE_H
#define COMMON_ZONE_RULE_H

#include "weir/memory.h"

/* A stretch of time with one offset, in seconds east of UTC, that lasts until just before an instant. */
typedef struct {
    int32_t offset;
    int64_t end_seconds;
} zone_period;

/* When the clocks change in each year. */
typedef struct {
    enum { ZONE_DAY_FROM_0, ZONE_DAY_FROM_1_WITHOUT_LEAP_DAY, ZONE_WEEKDAY_OF_MONTH } form;
    int32_t month, week, day;
    int32_t local_seconds; /* from that day's midnight; may be negative, or days later */
} zone_change;

typedef struct {
    int32_t standard_offset, daylight_offset;
    bool has_daylight;
    zone_change to_daylight, to_standard;
} zone_rule;

bool zone_rule_parse(weir_bytes text, zone_rule *out);
zone_period zone_rule_period(const zone_rule *rule, int64_t instant_seconds);

#endif
