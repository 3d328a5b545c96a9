/* Values as text, in Flink's forms, and UTF-8. */
#ifndef WEIR_TEXT_H
#define WEIR_TEXT_H

#include "weir/batch.h"
#include "weir/temporal.h"
#include "weir/value.h"

void weir_format_int(weir_buffer *out, int64_t value);
/* The shortest digits that read back, scientific outside [0.001, 10^7): 1.0, 1.0E7, -0.0, NaN, Infinity. */
void weir_format_double(weir_buffer *out, double value);
void weir_format_float(weir_buffer *out, float value);
/* One value as a query's result shows it: TRUE, 1.50, x'0aff', NULL. TIMESTAMP_LTZ is shown in zone. */
void weir_format_value(weir_buffer *out, weir_type type, const weir_column *column, uint32_t row,
                       const weir_zone *zone);
/* The same for a value on its own. */
void weir_value_format(weir_buffer *out, weir_type type, weir_bytes value, const weir_zone *zone);
#define WEIR_NAMING_COLUMNS 4
/* For error messages: id=7, name='abc'. Long values are cut and control characters escaped.
 * Without a key, the first WEIR_NAMING_COLUMNS name the row. */
void weir_format_key(weir_buffer *out, const weir_batch *batch, uint32_t row, weir_key key, const weir_zone *zone);

bool weir_utf8_is_valid(weir_bytes text);
/* These two take valid UTF-8: the number of characters, and the bytes of the first `characters` of them. */
size_t weir_utf8_length(weir_bytes text);
size_t weir_utf8_prefix_size(weir_bytes text, size_t characters);

#endif
