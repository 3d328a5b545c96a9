/* Steps of the calendar that functions and date patterns share. */
#ifndef COMMON_CIVIL_H
#define COMMON_CIVIL_H

#include "weir/temporal.h"

static inline int64_t civil_floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline int64_t civil_floor_modulo(int64_t value, int64_t divisor) {
    return value - civil_floor_divide(value, divisor) * divisor;
}

/* 0 for a Sunday. */
static inline int32_t civil_weekday(int32_t days) {
    return (int32_t)civil_floor_modulo(days + 4, 7);
}

/* The first day of a month, which may be past December or before January. */
static inline int32_t civil_month_start(int32_t year, int32_t month) {
    return weir_date_to_days((weir_date){year + (int32_t)civil_floor_divide(month - 1, 12),
                                         (int32_t)civil_floor_modulo(month - 1, 12) + 1, 1});
}

/* That day of a month, or its last. */
static inline int32_t civil_day_at_most(int32_t year, int32_t month, int32_t day) {
    return WEIR_MIN(civil_month_start(year, month) + day, civil_month_start(year, month + 1)) - 1;
}

/* From 1. */
static inline int32_t civil_day_of_year(int32_t days) {
    return days - civil_month_start(weir_date_from_days(days).year, 1) + 1;
}

#endif
