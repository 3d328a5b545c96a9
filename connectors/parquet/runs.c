/* Small numbers as runs: of one number that repeats, or of several that are packed in groups of eight. */
#include "common/scan.h"
#include "connectors/parquet/layout.h"

#define GROUP 8

uint64_t parquet_bits_at(weir_bytes bytes, int bit_width, size_t index) {
    size_t bit = index * (size_t)bit_width, at = bit / 8;
    __extension__ unsigned __int128 window = 0;
    if (at + sizeof window <= bytes.size)
        memcpy(&window, bytes.data + at, sizeof window);
    else if (at < bytes.size)
        memcpy(&window, bytes.data + at, bytes.size - at);
    return bit_width ? (uint64_t)(window >> bit % 8) & UINT64_MAX >> (64 - bit_width) : 0;
}

static void read_packed(weir_bytes bytes, int bit_width, uint32_t *out, size_t count) {
    size_t i = 0;
    for (uint64_t window, bit = 0; i < count && bit / 8 + sizeof window <= bytes.size; i++, bit += (size_t)bit_width) {
        memcpy(&window, bytes.data + bit / 8, sizeof window);
        out[i] = (uint32_t)(window >> bit % 8 & (((uint64_t)1 << bit_width) - 1));
    }
    for (; i < count; i++) out[i] = (uint32_t)parquet_bits_at(bytes, bit_width, i);
}

bool parquet_read_runs(weir_bytes bytes, int bit_width, uint32_t *out, size_t count) {
    if (bit_width > 32) return false;
    for (uint64_t head; count;) {
        if (!varint_take(&bytes, &head) || head < 2 || head > UINT32_MAX) return false;
        bool is_packed = head & 1;
        size_t taken = WEIR_MIN(head / 2 * (is_packed ? GROUP : 1), count),
               size = ((is_packed ? taken : 1) * (size_t)bit_width + 7) / 8;
        if (size > bytes.size) return false;
        uint32_t first = (uint32_t)parquet_bits_at(bytes, bit_width, 0);
        if (is_packed)
            read_packed(bytes, bit_width, out, taken);
        else
            for (size_t i = 0; i < taken; i++) out[i] = first;
        out += taken;
        scan_skip(&bytes, size);
        count -= taken;
    }
    return true;
}

static void write_packed(weir_buffer *out, int bit_width, const uint32_t *values, size_t count) {
    if (!count) return;
    size_t groups = (count + GROUP - 1) / GROUP, size = groups * (size_t)bit_width;
    varint_append(out, groups << 1 | 1);
    uint8_t *to = memset(weir_buffer_reserve(out, size + sizeof(uint64_t)), 0, size);
    uint64_t window = 0;
    for (size_t i = 0, bits = 0; i < count; i++) {
        window |= (uint64_t)values[i] << bits;
        bits += (size_t)bit_width;
        memcpy(to, &window, sizeof window);
        to += bits / 8;
        window >>= bits / 8 * 8;
        bits %= 8;
    }
    out->size += size;
}

void parquet_write_runs(weir_buffer *out, int bit_width, const uint32_t *values, size_t count) {
    size_t written = 0;
    for (size_t at = 0; at < count;) {
        size_t end = at + 1;
        while (end < count && values[end] == values[at]) end++;
        if (end - at < GROUP) {
            at += GROUP;
            continue;
        }
        write_packed(out, bit_width, values + written, at - written);
        varint_append(out, (end - at) << 1);
        weir_buffer_append(out, &values[at], (size_t)(bit_width + 7) / 8);
        written = at = end;
    }
    write_packed(out, bit_width, values + written, count - written);
}
