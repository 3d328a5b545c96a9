/* Java's patterns for dates, such as yyyy-MM-dd HH:mm:ss, in English. Flink uses both of Java's dialects. */
#ifndef COMMON_DATE_PATTERN_H
#define COMMON_DATE_PATTERN_H

#include "weir/temporal.h"

typedef struct {
    weir_bytes text;
    /* SimpleDateFormat's, which reads any number of digits, lets a 13th month roll over, and ignores what follows.
     * Otherwise DateTimeFormatter's. */
    bool lenient;
} date_pattern;

typedef struct {
    weir_timestamp wall_clock;
    bool has_offset;
    int32_t offset_seconds;
} dated;

/* The first letter in it that is not supported, or a quote that is never closed, or 0. The others take no pattern that
 * has one. */
char date_pattern_fault(date_pattern pattern);
/* False if the pattern asks for an offset that the value lacks. */
bool date_pattern_format(weir_buffer *out, date_pattern pattern, dated value);
/* False if the text does not fit. The result may be out of range. */
bool date_pattern_parse(date_pattern pattern, weir_bytes text, dated *out);

#endif
