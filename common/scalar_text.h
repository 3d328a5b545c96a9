/* Reads booleans and numbers from text as CAST does. None takes spaces around the value. */
#ifndef COMMON_SCALAR_TEXT_H
#define COMMON_SCALAR_TEXT_H

#include "weir/decimal.h"

/* Without the spaces and control characters at either end. */
weir_bytes scalar_trim(weir_bytes text);
/* true, t, yes, y, 1 and their opposites, in any letter case. */
bool scalar_parse_boolean(weir_bytes text, bool *out);
/* For an integer of this many bytes. A fraction is dropped; an exponent is malformed. */
weir_parse_result scalar_parse_integer(weir_bytes text, uint32_t width, int64_t *out);
/* Java's syntax, with NaN and Infinity. `single` rounds once, to a float. */
bool scalar_parse_real(weir_bytes text, bool single, weir_buffer *scratch, double *out);

#endif
