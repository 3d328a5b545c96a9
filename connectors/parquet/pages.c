/* Reads a column's chunk a page at a time, into levels and values. */
#include <libdeflate.h>

#include "common/scan.h"
#include "connectors/parquet/reading.h"

#define READ_AHEAD_BYTES ((size_t)1 << 20)
#define USUAL_HEADER_BYTES 256

uint64_t parquet_chunk_start(const thrift_value *meta) {
    int64_t dictionary = meta[META_DICTIONARY_OFFSET].number, data = meta[META_DATA_OFFSET].number;
    return (uint64_t)(dictionary > 0 && (dictionary < data || !data) ? dictionary : data);
}

weir_status parquet_begin_chunk(reading *r, leaf *l, thrift_value chunk, weir_error *err) {
    thrift_value fields[CHUNK_FIELDS], meta[META_FIELDS];
    thrift_fields(chunk, fields, CHUNK_FIELDS);
    thrift_fields(fields[CHUNK_META], meta, META_FIELDS);
    if (fields[CHUNK_PATH].bytes.size || !fields[CHUNK_META].type) {
        weir_error_set(err, (weir_sql_pos){0}, "column \"%s\" is encrypted or in another file, which is not supported",
                       l->name);
        weir_hint(err, "Write the file anew.");
        return WEIR_INVALID;
    }
    l->codec = meta[META_CODEC].number;
    l->window_offset = l->offset = parquet_chunk_start(meta);
    l->end = l->offset + (uint64_t)meta[META_PACKED_BYTES].number;
    l->values_left = (uint64_t)meta[META_VALUES].number;
    l->window.size = l->count = l->next = 0;
    weir_column_truncate(&l->dictionary, 0);
    return l->offset < r->scan.input.size && meta[META_TYPE].number == l->type
               ? WEIR_OK
               : parquet_damaged(err, "a column's chunk makes no sense");
}

/* The bytes from the leaf's offset on: that many or more, unless the file ends. */
static weir_status fetch(reading *r, leaf *l, size_t size, weir_bytes *out, weir_error *err) {
    const parquet_input *input = &r->scan.input;
    size_t passed = l->offset - l->window_offset, held = l->window.size - passed;
    if (held < size) {
        if (held) memmove(l->window.data, l->window.data + passed, held);
        l->window.size = held;
        l->window_offset = l->offset;
        passed = 0;
        size_t wanted = WEIR_MAX(size, WEIR_MIN(READ_AHEAD_BYTES, l->end - l->offset + USUAL_HEADER_BYTES));
        wanted = WEIR_MIN(wanted, input->size - l->offset);
        if (wanted > held) WEIR_TRY(input->read(input->owner, l->offset + held, wanted - held, &l->window, err));
    }
    *out = weir_buffer_value(&l->window);
    scan_skip(out, passed);
    return WEIR_OK;
}

static weir_status fail_size(const reading *r, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "a page is damaged, or has more than %zu MiB",
                   r->scan.input.max_part_bytes >> 20);
    weir_hint(err, "Write the file anew, with smaller pages.");
    return WEIR_INVALID;
}

/* The header's fields view the window, and so does the body. */
static weir_status take_page(reading *r, leaf *l, thrift_value *header, weir_bytes *body, weir_error *err) {
    size_t max_bytes = r->scan.input.max_part_bytes;
    for (size_t size = USUAL_HEADER_BYTES;;) {
        thrift_input in = {.compact = true};
        WEIR_TRY(fetch(r, l, size, &in.bytes, err));
        thrift_fields(thrift_take(&in, THRIFT_STRUCT), header, PAGE_FIELDS);
        uint64_t packed = (uint64_t)header[PAGE_PACKED_BYTES].number;
        if (packed > max_bytes || (uint64_t)header[PAGE_BYTES].number > max_bytes || size > 2 * max_bytes)
            return fail_size(r, err);
        if (!in.failed && in.offset + packed <= in.bytes.size) {
            *body = (weir_bytes){in.bytes.data + in.offset, packed};
            l->offset += in.offset + packed;
            bool is_intact = !header[PAGE_CRC].type ||
                             libdeflate_crc32(0, body->data, body->size) == (uint32_t)header[PAGE_CRC].number;
            return is_intact ? WEIR_OK : parquet_damaged(err, "a page does not match its checksum");
        }
        if (in.bytes.size < size || (in.failed && !in.ran_out)) return parquet_damaged(err, "a page cannot be read");
        size = in.failed ? in.bytes.size * 2 : in.offset + packed;
    }
}

static weir_status unpack_body(reading *r, const leaf *l, size_t size, weir_bytes *body, weir_error *err) {
    if (l->codec == PQ_UNCOMPRESSED) return WEIR_OK;
    WEIR_TRY(parquet_decompress(&r->compression, l->codec, *body, size, &r->page, err));
    *body = weir_buffer_value(&r->page);
    return WEIR_OK;
}

static uint32_t *room_for(weir_buffer *numbers, size_t count) {
    return (uint32_t *)weir_buffer_reserve(numbers, count * sizeof(uint32_t));
}

/* A size below zero stands before the levels. */
static bool take_levels(weir_bytes *body, int64_t size, int64_t encoding, uint32_t most, weir_buffer *levels,
                        size_t count) {
    uint32_t *out = room_for(levels, count), stated;
    if (size < 0 && most) {
        if (encoding != PQ_RLE || body->size < sizeof stated) return false;
        memcpy(&stated, body->data, sizeof stated);
        scan_skip(body, sizeof stated);
        size = stated;
    }
    weir_bytes runs = {body->data, (size_t)WEIR_MAX(size, 0)};
    if (runs.size > body->size) return false;
    scan_skip(body, runs.size);
    if (!most) memset(out, 0, count * sizeof *out);
    bool good = !most || parquet_read_runs(runs, parquet_bit_width(most), out, count);
    for (size_t i = 0; good && i < count; i++) good = out[i] <= most;
    return good;
}

static size_t longest_of(const weir_column *values) {
    size_t longest = values->width;
    for (uint32_t i = 0; !values->width && i < values->length; i++)
        longest = WEIR_MAX(longest, values->offsets[i + 1] - values->offsets[i]);
    return longest;
}

static weir_status read_values(reading *r, leaf *l, weir_bytes body, int64_t encoding, weir_error *err) {
    size_t count = 0;
    for (uint32_t i = 0; i < l->count; i++) count += ((uint32_t *)l->definitions.data)[i] == l->max_definition;
    l->uses_dictionary = encoding == PQ_PLAIN_DICTIONARY || encoding == PQ_RLE_DICTIONARY;
    uint32_t *indexes = room_for(&l->indexes, count);
    if (!l->uses_dictionary) {
        if (!parquet_make_plain(&body, encoding, l->type, l->width, count, r->scan.input.max_part_bytes, &r->scratch))
            return parquet_damaged(err, "the values of a page cannot be decoded");
        WEIR_TRY(parquet_convert(l, body, count, &l->values, err));
        for (uint32_t i = 0; i < count; i++) indexes[i] = i;
        l->longest_value = longest_of(&l->values);
        return WEIR_OK;
    }
    bool good = !count || (body.size &&
                           parquet_read_runs((weir_bytes){body.data + 1, body.size - 1}, *body.data, indexes, count));
    for (size_t i = 0; good && i < count; i++) good = indexes[i] < l->dictionary.length;
    return good ? WEIR_OK : parquet_damaged(err, "a page does not fit its dictionary");
}

static weir_status read_data(reading *r, leaf *l, const thrift_value *header, weir_bytes body, weir_error *err) {
    bool is_first_kind = header[PAGE_TYPE].number == PQ_DATA_PAGE;
    thrift_value data[DATA_FIELDS];
    thrift_fields(header[is_first_kind ? PAGE_DATA : PAGE_DATA_2], data, DATA_FIELDS);
    uint64_t count = (uint64_t)data[DATA_VALUES].number;
    if (count > r->scan.input.max_part_bytes / sizeof(weir_decimal)) return fail_size(r, err);
    size_t size = (size_t)header[PAGE_BYTES].number, packed = body.size;
    if (is_first_kind) WEIR_TRY(unpack_body(r, l, size, &body, err));
    if (count > l->values_left ||
        !take_levels(&body, is_first_kind ? -1 : (int64_t)(uint32_t)data[DATA_2_REPETITIONS].number,
                     data[DATA_REPETITIONS].number, l->max_repetition, &l->repetitions, count) ||
        !take_levels(&body, is_first_kind ? -1 : (int64_t)(uint32_t)data[DATA_2_DEFINITIONS].number,
                     data[DATA_DEFINITIONS].number, l->max_definition, &l->definitions, count) ||
        (!is_first_kind && packed - body.size > size))
        return parquet_damaged(err, "the levels of a page cannot be decoded");
    if (!is_first_kind && (!data[DATA_2_IS_PACKED].type || data[DATA_2_IS_PACKED].number))
        WEIR_TRY(unpack_body(r, l, size - (packed - body.size), &body, err));
    l->values_left -= count;
    l->count = (uint32_t)count;
    l->next = l->next_value = 0;
    return read_values(r, l, body, data[is_first_kind ? DATA_ENCODING : DATA_2_ENCODING].number, err);
}

static weir_status read_dictionary(reading *r, leaf *l, const thrift_value *header, weir_bytes body, weir_error *err) {
    uint64_t count = (uint64_t)thrift_field(header[PAGE_DICTIONARY], DATA_VALUES).number;
    if (count > r->scan.input.max_part_bytes / sizeof(weir_decimal)) return fail_size(r, err);
    WEIR_TRY(unpack_body(r, l, (size_t)header[PAGE_BYTES].number, &body, err));
    if (!parquet_make_plain(&body, PQ_PLAIN, l->type, l->width, count, 0, &r->scratch))
        return parquet_damaged(err, "a dictionary ends early");
    WEIR_TRY(parquet_convert(l, body, count, &l->dictionary, err));
    l->longest_entry = longest_of(&l->dictionary);
    return WEIR_OK;
}

weir_status parquet_next_page(reading *r, leaf *l, weir_error *err) {
    while (l->next == l->count && l->values_left) {
        thrift_value header[PAGE_FIELDS];
        weir_bytes body;
        WEIR_TRY(take_page(r, l, header, &body, err));
        int64_t type = header[PAGE_TYPE].number;
        if (type == PQ_DICTIONARY_PAGE) WEIR_TRY(read_dictionary(r, l, header, body, err));
        if (type == PQ_DATA_PAGE || type == PQ_DATA_PAGE_2) WEIR_TRY(read_data(r, l, header, body, err));
    }
    return WEIR_OK;
}
