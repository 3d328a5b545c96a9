/* One column of one row group, as pages: a dictionary where that pays, and then levels and values. */
#include <libdeflate.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "connectors/parquet/writing.h"

#define MAX_PAGE_ENTRIES 20000
/* So many values tell whether a dictionary is worth trying. */
#define TRIAL_VALUES 8192

typedef struct {
    parquet_writer *w;
    const written_leaf *l;
    const weir_column *values;
    uint32_t count;          /* of those that are not NULL */
    uint32_t distinct_count; /* 0 without a dictionary */
    const uint8_t *bytes;    /* of those, as they are stored */
    const uint32_t *starts;  /* within that, if they have no width */
    size_t unpacked_bytes;
    weir_buffer *out;
} chunk;

static uint32_t *fresh_numbers(weir_buffer *buffer, size_t count) {
    buffer->size = 0;
    return (uint32_t *)weir_buffer_reserve(buffer, count * sizeof(uint32_t));
}

/* How many bytes the PLAIN encoding has before a value. */
static inline size_t start_of(const chunk *c, uint32_t value) {
    return c->l->width ? (size_t)value * c->l->width : c->starts[value] + value * sizeof(uint32_t);
}

/* Without their lengths. */
static inline weir_bytes bytes_of(const chunk *c, uint32_t first, uint32_t end) {
    if (!c->l->width) return (weir_bytes){c->bytes + c->starts[first], c->starts[end] - c->starts[first]};
    return (weir_bytes){c->bytes + start_of(c, first), start_of(c, end) - start_of(c, first)};
}

static inline void append_plain(const chunk *c, weir_bytes value, weir_buffer *out) {
    if (!c->l->width) weir_buffer_append(out, &(uint32_t){(uint32_t)value.size}, sizeof(uint32_t));
    weir_buffer_append(out, value.data, value.size);
}

/* Text stays where it is, since a NULL takes no room among it. */
static void store_values(chunk *c) {
    parquet_writer *w = c->w;
    const weir_column *values = c->values;
    if (c->l->width) {
        w->plain.size = 0;
        parquet_store_all(w, c->l, values, &w->plain);
        c->bytes = w->plain.data;
        return;
    }
    uint32_t *starts = fresh_numbers(&w->starts, (size_t)c->count + 1);
    c->bytes = values->values;
    c->starts = starts;
    *starts = 0;
    for (uint32_t row = 0; row < values->length; row++)
        if (!weir_column_is_null(values, row)) *++starts = values->offsets[row + 1];
}

static inline bool is_same(weir_bytes a, weir_bytes b) {
    if (a.size != b.size) return false;
    if (a.size < sizeof(uint64_t) || a.size > 2 * sizeof(uint64_t)) return memcmp(a.data, b.data, a.size) == 0;
    size_t last = a.size - sizeof(uint64_t);
    return memcmp(a.data, b.data, sizeof(uint64_t)) == 0 && memcmp(a.data + last, b.data + last, sizeof(uint64_t)) == 0;
}

/* Gives the first `count` values their indexes, and returns how many differ: or 0, if more than `most` do. A slot holds
 * the first value of its kind, counted from 1. */
static uint32_t index_values(const chunk *c, uint32_t count, size_t most) {
    parquet_writer *w = c->w;
    size_t slot_count = 16;
    while (slot_count < 2 * most + 2) slot_count *= 2;
    uint32_t *slots = memset(fresh_numbers(&w->slots, slot_count), 0, slot_count * sizeof *slots);
    uint32_t *indexes = fresh_numbers(&w->indexes, count), distinct = 0;
    w->distinct.size = 0;
    for (uint32_t i = 0; i < count; i++) {
        weir_bytes value = bytes_of(c, i, i + 1);
        size_t at = XXH3_64bits(value.data, value.size) & (slot_count - 1);
        while (slots[at] && !is_same(value, bytes_of(c, slots[at] - 1, slots[at]))) at = (at + 1) & (slot_count - 1);
        indexes[i] = slots[at] ? indexes[slots[at] - 1] : distinct++;
        if (slots[at]) continue;
        if (w->distinct.size + start_of(c, i + 1) - start_of(c, i) > w->dictionary_bytes || distinct > most) return 0;
        slots[at] = i + 1;
        append_plain(c, value, &w->distinct);
    }
    return distinct;
}

static bool build_dictionary(chunk *c) {
    const parquet_writer *w = c->w;
    uint32_t tried = WEIR_MIN(c->count, TRIAL_VALUES), distinct = index_values(c, tried, tried);
    if (distinct && tried < c->count) {
        /* Among n values drawn from k kinds, about n * n / 2k are repeats. */
        size_t most = WEIR_MIN(c->count, w->dictionary_bytes / (w->distinct.size / distinct));
        if ((size_t)tried * tried / 2 > most * (tried - distinct) && distinct > tried / 2) return false;
        distinct = index_values(c, c->count, most);
    }
    if (!distinct ||
        w->distinct.size + (size_t)c->count * (size_t)parquet_bit_width(distinct) / 8 >= start_of(c, c->count))
        return false;
    c->distinct_count = distinct;
    return true;
}

static void write_page(chunk *c, int type, uint32_t entries, weir_bytes body) {
    parquet_writer *w = c->w;
    parquet_compress(&w->compression, w->codec, body, &w->packed);
    size_t start = c->out->size;
    thrift_writer header = {.out = c->out, .compact = true};
    thrift_begin_struct(&header, 0);
    thrift_put_number(&header, PAGE_TYPE, THRIFT_I32, type);
    thrift_put_number(&header, PAGE_BYTES, THRIFT_I32, (int64_t)body.size);
    thrift_put_number(&header, PAGE_PACKED_BYTES, THRIFT_I32, (int64_t)w->packed.size);
    thrift_put_number(&header, PAGE_CRC, THRIFT_I32, (int32_t)libdeflate_crc32(0, w->packed.data, w->packed.size));
    thrift_begin_struct(&header, type == PQ_DATA_PAGE ? PAGE_DATA : PAGE_DICTIONARY);
    thrift_put_number(&header, DATA_VALUES, THRIFT_I32, entries);
    thrift_put_number(&header, DATA_ENCODING, THRIFT_I32, c->distinct_count ? PQ_PLAIN_DICTIONARY : PQ_PLAIN);
    if (type == PQ_DATA_PAGE) {
        thrift_put_number(&header, DATA_DEFINITIONS, THRIFT_I32, PQ_RLE);
        thrift_put_number(&header, DATA_REPETITIONS, THRIFT_I32, PQ_RLE);
    }
    thrift_end_struct(&header);
    thrift_end_struct(&header);
    c->unpacked_bytes += c->out->size - start + body.size;
    weir_buffer_append(c->out, w->packed.data, w->packed.size);
}

static void add_levels(weir_buffer *page, uint32_t most, const uint32_t *levels, size_t count) {
    size_t start = page->size;
    uint32_t size = 0;
    weir_buffer_append(page, &size, sizeof size);
    parquet_write_runs(page, parquet_bit_width(most), levels, count);
    size = (uint32_t)(page->size - start - sizeof size);
    memcpy(page->data + start, &size, sizeof size);
}

static void add_values(const chunk *c, uint32_t first, uint32_t end, weir_buffer *page) {
    weir_bytes plain = bytes_of(c, first, end);
    if (c->distinct_count) {
        int bit_width = parquet_bit_width(WEIR_MAX(c->distinct_count - 1, 1));
        weir_buffer_append_byte(page, (uint8_t)bit_width);
        parquet_write_runs(page, bit_width, (uint32_t *)c->w->indexes.data + first, end - first);
    } else if (c->l->stored == PQ_BOOLEAN) {
        for (size_t i = 0; i < plain.size; i += 8) {
            uint64_t eight = 0;
            memcpy(&eight, plain.data + i, WEIR_MIN(sizeof eight, plain.size - i));
            /* It moves the lowest bit of each byte into the highest byte. */
            weir_buffer_append_byte(page, (uint8_t)(eight * 0x0102040810204080 >> 56));
        }
    } else if (c->l->width) {
        append_plain(c, plain, page);
    } else {
        for (uint32_t i = first; i < end; i++) append_plain(c, bytes_of(c, i, i + 1), page);
    }
}

/* Of a column that is not nested and has no NULL, which needs no look at each entry. */
static void write_full_data(chunk *c) {
    weir_buffer *page = &c->w->page;
    for (uint32_t first = 0, end; first < c->count; first = end) {
        end = WEIR_MIN(c->count, first + MAX_PAGE_ENTRIES);
        while (!c->distinct_count && end > first + 1 && start_of(c, end - 1) - start_of(c, first) >= c->w->page_bytes)
            end = first + (end - first + 1) / 2;
        page->size = 0;
        weir_buffer_append(page, &(uint32_t){0}, sizeof(uint32_t));
        varint_append(page, (uint64_t)(end - first) << 1);
        weir_buffer_append_byte(page, 1);
        page->data[0] = (uint8_t)(page->size - sizeof(uint32_t));
        add_values(c, first, end, page);
        write_page(c, PQ_DATA_PAGE, end - first, weir_buffer_view(page));
    }
}

/* A page ends only where a row does. */
static void write_data(chunk *c) {
    parquet_writer *w = c->w;
    const written_leaf *l = c->l;
    const uint32_t *repetitions = l->max_repetition ? (uint32_t *)l->repetitions.data : NULL;
    uint32_t *own_levels = l->depth == 1 ? fresh_numbers(&w->levels, MAX_PAGE_ENTRIES) : NULL;
    for (uint32_t entry = 0, value = 0; entry < c->values->length;) {
        uint32_t first_entry = entry, first_value = value;
        size_t limit = c->distinct_count ? SIZE_MAX : start_of(c, value) + w->page_bytes;
        do {
            bool is_present = !weir_column_is_null(c->values, entry);
            if (own_levels) own_levels[entry - first_entry] = is_present;
            value += is_present;
        } while (++entry < c->values->length &&
                 ((entry - first_entry < MAX_PAGE_ENTRIES && start_of(c, value) < limit) ||
                  (repetitions && repetitions[entry])));
        uint32_t count = entry - first_entry;
        w->page.size = 0;
        if (repetitions) add_levels(&w->page, l->max_repetition, repetitions + first_entry, count);
        add_levels(&w->page, l->max_definition, own_levels ? own_levels : (uint32_t *)l->definitions.data + first_entry,
                   count);
        add_values(c, first_value, value, &w->page);
        write_page(c, PQ_DATA_PAGE, count, weir_buffer_view(&w->page));
    }
}

size_t parquet_write_chunk(parquet_writer *w, const written_leaf *l, const weir_column *values, uint64_t file_offset,
                           thrift_writer *footer, weir_buffer *out) {
    chunk c = {.w = w, .l = l, .values = values, .count = values->length - values->null_count, .out = out};
    size_t start = out->size;
    store_values(&c);
    if (l->stored != PQ_BOOLEAN && build_dictionary(&c))
        write_page(&c, PQ_DICTIONARY_PAGE, c.distinct_count, weir_buffer_view(&w->distinct));
    size_t dictionary_bytes = out->size - start;
    (l->depth == 1 && !values->null_count ? write_full_data : write_data)(&c);

    thrift_begin_struct(footer, 0);
    thrift_put_number(footer, CHUNK_OFFSET, THRIFT_I64, 0);
    thrift_begin_struct(footer, CHUNK_META);
    thrift_put_number(footer, META_TYPE, THRIFT_I32, l->stored);
    thrift_begin_list(footer, META_ENCODINGS, THRIFT_I32, 2);
    thrift_put_number(footer, 0, THRIFT_I32, c.distinct_count ? PQ_PLAIN_DICTIONARY : PQ_PLAIN);
    thrift_put_number(footer, 0, THRIFT_I32, PQ_RLE);
    thrift_begin_list(footer, META_PATH, THRIFT_STRING, l->depth);
    for (uint32_t i = 0; i < l->depth; i++) thrift_put_text(footer, 0, l->path[i]);
    thrift_put_number(footer, META_CODEC, THRIFT_I32, w->codec);
    thrift_put_number(footer, META_VALUES, THRIFT_I64, values->length);
    thrift_put_number(footer, META_BYTES, THRIFT_I64, (int64_t)c.unpacked_bytes);
    thrift_put_number(footer, META_PACKED_BYTES, THRIFT_I64, (int64_t)(out->size - start));
    thrift_put_number(footer, META_DATA_OFFSET, THRIFT_I64, (int64_t)(file_offset + dictionary_bytes));
    if (dictionary_bytes) thrift_put_number(footer, META_DICTIONARY_OFFSET, THRIFT_I64, (int64_t)file_offset);
    parquet_put_statistics(w, l, values, footer);
    thrift_end_struct(footer);
    thrift_end_struct(footer);
    return c.unpacked_bytes;
}
