/* Numbers to and from digits, without printf or the locale. */
#ifndef COMMON_DIGITS_H
#define COMMON_DIGITS_H

#include "weir/memory.h"

/* digits * 10^exponent, where digits does not end in zero. */
typedef struct {
    uint64_t digits;
    int exponent;
} digits_scientific;

int digits_count(uint64_t value);
/* Writes the last `count` digits of value, with leading zeros if it has fewer. */
void digits_write(uint8_t *out, uint64_t value, int count);
/* Appends all digits of value, padded with zeros to min_count. */
void digits_append(weir_buffer *out, uint64_t value, int min_count);
/* Two lower-case hex digits for each byte. */
void digits_append_hex(weir_buffer *out, weir_bytes bytes);
/* 3e11fa47-71ca-11e1-9e33-c80aa9429562 */
void digits_append_uuid(weir_buffer *out, const uint8_t bytes[16]);

/* The fewest digits that read back as the magnitude of value, and of those the nearest. It is finite and not zero. */
digits_scientific digits_of_double(double value);
digits_scientific digits_of_float(float value);

#endif
