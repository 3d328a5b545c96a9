/* Dates, times and time zones, in the proleptic Gregorian calendar. */
#ifndef WEIR_TEMPORAL_H
#define WEIR_TEMPORAL_H

#include "weir/types.h"

#define WEIR_SECONDS_PER_DAY 86400
#define WEIR_NANOS_PER_SECOND 1000000000

typedef struct {
    int32_t year, month, day;
} weir_date;

/* Years 0000 to 9999, and a day that the month has. */
bool weir_date_is_valid(weir_date date);
int32_t weir_date_to_days(weir_date date);
weir_date weir_date_from_days(int32_t days);

/* Years 0000 to 9999. */
bool weir_timestamp_is_valid(weir_timestamp value);
weir_timestamp weir_timestamp_of(int32_t days, int64_t nanos_of_day);
int32_t weir_timestamp_days(weir_timestamp value);
int64_t weir_timestamp_nanos_of_day(weir_timestamp value);
/* Drops the digits of a non-negative count of nanoseconds that a fraction of `precision` digits lacks. */
int64_t weir_nanos_truncate(int64_t nanos, int precision);

/* These take what Flink's CAST from text takes, and return false for anything else. */
bool weir_date_parse(weir_bytes text, int32_t *days);
bool weir_time_parse(weir_bytes text, int64_t *nanos_of_day);
bool weir_timestamp_parse(weir_bytes text, weir_timestamp *out);

/* 2024-03-15, 10:20:30.999 and both with a space between, with exactly `precision` digits of fraction. */
void weir_date_format(weir_buffer *out, int32_t days);
void weir_time_format(weir_buffer *out, int64_t nanos_of_day, int precision);
void weir_timestamp_format(weir_buffer *out, weir_timestamp value, int precision);

/* A zone never changes, lives as long as the process, and may be used from any thread. */
typedef struct weir_zone weir_zone;

/* Takes a name from the system's tzdata (Asia/Shanghai), UTC, or an offset (+08:00, GMT+8, UTC-05:30). */
weir_status weir_zone_find(const char *name, const weir_zone **out, weir_error *err);
/* A name that weir_zone_find takes, for this process's zone: from TZ, else /etc/localtime, else UTC. */
const char *weir_zone_system_name(void);
/* Seconds east of UTC at an instant. */
int32_t weir_zone_offset(const weir_zone *zone, int64_t instant_seconds);
weir_timestamp weir_zone_to_local(const weir_zone *zone, weir_timestamp instant);
/* As in Java: a time that occurs twice is the earlier instant, and one in a gap moves later by the gap's length. */
weir_timestamp weir_zone_to_instant(const weir_zone *zone, weir_timestamp local);

#endif
