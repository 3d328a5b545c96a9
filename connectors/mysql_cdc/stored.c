#include "connectors/mysql_cdc/stored.h"

#include <assert.h>

#include "common/digits.h"
#include "connectors/mysql/wire.h"

static uint32_t group_size(uint32_t digits) {
    return digits / 9 * 4 + (digits % 9 + 1) / 2;
}

uint32_t stored_decimal_size(uint32_t digits, uint32_t fraction) {
    return digits <= STORED_MAX_DECIMAL_DIGITS && fraction <= digits
               ? group_size(digits - fraction) + group_size(fraction)
               : 0;
}

static uint8_t *write_digits(uint8_t *out, wire *in, uint32_t count) {
    if (count) digits_write(out, wire_big_endian(in, group_size(count)), (int)count);
    return out + count;
}

/* The top bit is set for a number that is not negative, and a negative one has all its bits inverted. */
weir_bytes stored_decimal(weir_bytes stored, uint32_t digits, uint32_t fraction, weir_buffer *room) {
    uint8_t plain[32] = {0}, mask = stored.data[0] & 0x80 ? 0 : 0xFF;
    for (size_t i = 0; i < stored.size; i++) plain[i] = stored.data[i] ^ mask;
    plain[0] ^= 0x80;
    wire in = {.rest = {plain, stored.size}};
    uint32_t whole = digits - fraction;
    uint8_t *start = weir_buffer_reserve(room, STORED_MAX_DECIMAL_DIGITS + sizeof "-0.") + 1, *at = start;
    *at++ = '0';
    at = write_digits(at, &in, whole % 9);
    for (uint32_t i = 0; i < whole / 9; i++) at = write_digits(at, &in, 9);
    if (fraction) *at++ = '.';
    for (uint32_t i = 0; i < fraction / 9; i++) at = write_digits(at, &in, 9);
    at = write_digits(at, &in, fraction % 9);
    start = at - mysql_decimal_trim((weir_bytes){start, (size_t)(at - start)}).size;
    if (mask) *--start = '-';
    return (weir_bytes){start, (size_t)(at - start)};
}

/* A fraction takes a byte for each two digits. */
static int64_t micros_of(uint64_t fraction, size_t size) {
    return (int64_t)fraction * (size == 1 ? 10000 : size == 2 ? 100 : 1);
}

static int64_t read_micros(wire *in) {
    size_t size = in->rest.size;
    return micros_of(wire_big_endian(in, size), size) % MYSQL_MICROS_PER_SECOND;
}

/* Clock and fraction together are one number, with an offset that makes it sort as bytes. */
static int64_t read_time(wire *in) {
    assert(in->rest.size >= 3);
    size_t size = in->rest.size, fraction_bits = 8 * (size - 3);
    int64_t number = (int64_t)wire_big_endian(in, size) - ((int64_t)0x800000 << fraction_bits);
    uint64_t magnitude = (uint64_t)llabs(number), clock = magnitude >> fraction_bits;
    mysql_datetime parts = {.hour = (int32_t)(clock >> 12), .minute = clock >> 6 & 63, .second = clock & 63};
    int64_t micros = mysql_datetime_micros_of_day(parts) + micros_of(magnitude - (clock << fraction_bits), size - 3);
    return number < 0 ? -micros : micros;
}

int64_t stored_integer(weir_bytes stored, const mysql_column *column) {
    wire *in = &(wire){.rest = stored};
    size_t size = stored.size;
    int64_t whole;
    switch (column->kind) {
    case MYSQL_KIND_BIT: return (int64_t)wire_big_endian(in, size);
    case MYSQL_KIND_TIME: return read_time(in);
    case MYSQL_KIND_YEAR: whole = wire_int(in, 1, true); return whole ? 1900 + whole : 0;
    case MYSQL_KIND_DATE:
        whole = wire_int(in, 3, true);
        return mysql_datetime_pack((mysql_datetime){.date = {(int32_t)(whole >> 9), whole >> 5 & 15, whole & 31}});
    case MYSQL_KIND_DATETIME:
        whole = (int64_t)(wire_big_endian(in, 5) & 0x7FFFFFFFFF);
        return whole << 24 | read_micros(in);
    case MYSQL_KIND_TIMESTAMP:
        whole = (int64_t)wire_big_endian(in, 4);
        return whole * MYSQL_MICROS_PER_SECOND + read_micros(in);
    default: return wire_int(in, size, column->is_unsigned);
    }
}

static void append_inet4(weir_buffer *out, const uint8_t *bytes) {
    weir_buffer_printf(out, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
}

/* Not inet_ntop: MariaDB also leaves out a single group of zeros. */
static void append_inet6(weir_buffer *out, const uint8_t *bytes) {
    enum { GROUPS = 8 };
    unsigned groups[GROUPS];
    size_t gap = GROUPS, gap_size = 0;
    for (size_t i = 0, run = 0; i < GROUPS; i++) {
        groups[i] = (unsigned)bytes[2 * i] << 8 | bytes[2 * i + 1];
        run = groups[i] ? 0 : run + 1;
        if (run <= gap_size) continue;
        gap = i + 1 - run;
        gap_size = run;
    }
    bool ends_in_inet4 = gap == 0 && (gap_size == 6 || (gap_size == 5 && groups[5] == 0xFFFF));
    for (size_t i = 0; i < (ends_in_inet4 ? 6 : GROUPS); i++) {
        if (i == gap) weir_buffer_append_text(out, i ? ":" : "::");
        if (i < gap || i >= gap + gap_size) weir_buffer_printf(out, "%x%s", groups[i], i + 1 < GROUPS ? ":" : "");
    }
    if (ends_in_inet4) append_inet4(out, bytes + 12);
}

void stored_address(weir_buffer *out, mysql_form form, const uint8_t *bytes) {
    (form == MYSQL_FORM_UUID ? digits_append_uuid : form == MYSQL_FORM_INET4 ? append_inet4 : append_inet6)(out, bytes);
}
