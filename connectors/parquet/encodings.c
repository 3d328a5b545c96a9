/* Each encoding of values is turned into PLAIN, so that one loop converts them all. */
#include "common/scan.h"
#include "connectors/parquet/layout.h"

static bool read_booleans(weir_bytes bytes, int64_t encoding, size_t count, weir_buffer *out) {
    uint32_t *bits = (uint32_t *)weir_buffer_reserve(out, count * sizeof *bits);
    if (encoding == PQ_RLE) {
        if (bytes.size < sizeof(uint32_t)) return !count;
        scan_skip(&bytes, sizeof(uint32_t));
        if (!parquet_read_runs(bytes, 1, bits, count)) return false;
    } else if (encoding != PQ_PLAIN || bytes.size < (count + 7) / 8) {
        return false;
    }
    for (size_t i = 0; i < count; i++)
        out->data[out->size++] = (uint8_t)(encoding == PQ_RLE ? bits[i] : parquet_bits_at(bytes, 1, i));
    return true;
}

/* Takes DELTA_BINARY_PACKED numbers from the front, and appends the lowest `width` bytes of each. */
static bool take_deltas(weir_bytes *bytes, size_t count, uint32_t width, weir_buffer *out) {
    uint64_t block, parts, total, value, least;
    if (!varint_take(bytes, &block) || !varint_take(bytes, &parts) || !varint_take(bytes, &total) ||
        !varint_take(bytes, &value) || total != count || !parts || block > INT32_MAX || block < parts ||
        block / parts % 8)
        return false;
    value = (uint64_t)varint_unzigzag(value);
    if (count) weir_buffer_append(out, &value, width);
    for (size_t done = 1; done < count;) {
        if (!varint_take(bytes, &least) || bytes->size < parts) return false;
        const uint8_t *bit_widths = bytes->data;
        scan_skip(bytes, parts);
        for (size_t part = 0; part < parts && done < count; part++) {
            size_t taken = WEIR_MIN(block / parts, count - done);
            if (bit_widths[part] > 64 || (taken * bit_widths[part] + 7) / 8 > bytes->size) return false;
            for (size_t i = 0; i < taken; i++) {
                value += (uint64_t)varint_unzigzag(least) + parquet_bits_at(*bytes, bit_widths[part], i);
                weir_buffer_append(out, &value, width);
            }
            scan_skip(bytes, WEIR_MIN(block / parts / 8 * bit_widths[part], bytes->size));
            done += taken;
        }
    }
    return true;
}

/* Each value is the start of the one before it, and then bytes of its own. prefixes may be NULL. */
static bool join_values(weir_bytes bytes, const uint32_t *prefixes, const uint32_t *lengths, size_t count,
                        uint32_t width, size_t max_bytes, weir_buffer *out) {
    size_t last = 0, last_size = 0;
    for (size_t i = 0; i < count; i++) {
        size_t shared = prefixes ? prefixes[i] : 0, size = shared + lengths[i];
        if (shared > last_size || lengths[i] > bytes.size || (width && size != width) || out->size + size > max_bytes)
            return false;
        if (!width) weir_buffer_append(out, &size, sizeof(uint32_t));
        uint8_t *to = weir_buffer_reserve(out, size);
        memcpy(to, out->data + last, shared);
        memcpy(to + shared, bytes.data, lengths[i]);
        scan_skip(&bytes, lengths[i]);
        last = out->size;
        out->size += last_size = size;
    }
    return true;
}

static bool read_strings(weir_bytes bytes, bool has_prefixes, size_t count, uint32_t width, size_t max_bytes,
                         weir_buffer *out) {
    weir_buffer prefixes = {0}, lengths = {0};
    bool good = (!has_prefixes || take_deltas(&bytes, count, sizeof(uint32_t), &prefixes)) &&
                take_deltas(&bytes, count, sizeof(uint32_t), &lengths) &&
                join_values(bytes, (uint32_t *)prefixes.data, (uint32_t *)weir_buffer_text(&lengths), count, width,
                            max_bytes, out);
    weir_buffer_free(&prefixes);
    weir_buffer_free(&lengths);
    return good;
}

static bool read_streams(weir_bytes bytes, size_t count, uint32_t width, weir_buffer *out) {
    if (bytes.size != count * width) return false;
    uint8_t *to = weir_buffer_reserve(out, bytes.size);
    for (size_t i = 0; i < bytes.size; i++) to[i % count * width + i / count] = bytes.data[i];
    out->size = bytes.size;
    return true;
}

bool parquet_make_plain(weir_bytes *values, int64_t encoding, parquet_type type, uint32_t width, size_t count,
                        size_t max_bytes, weir_buffer *scratch) {
    if (!count || (encoding == PQ_PLAIN && type != PQ_BOOLEAN)) return true;
    bool good = false;
    scratch->size = 0;
    if (type == PQ_BOOLEAN)
        good = read_booleans(*values, encoding, count, scratch);
    else if (encoding == PQ_DELTA && (type == PQ_INT32 || type == PQ_INT64))
        good = take_deltas(values, count, width, scratch);
    else if ((encoding == PQ_DELTA_LENGTHS || encoding == PQ_DELTA_BYTES) && type >= PQ_BYTES)
        good = read_strings(*values, encoding == PQ_DELTA_BYTES, count, width, max_bytes, scratch);
    else if (encoding == PQ_STREAM_SPLIT)
        good = read_streams(*values, count, width, scratch);
    *values = weir_buffer_value(scratch);
    return good;
}
