/* Values in the form in which the file has them, and the least and greatest of a column. */
#include <endian.h>
#include <math.h>

#include "common/civil.h"
#include "connectors/parquet/writing.h"

/* A longer bound is left out, as other writers do. */
#define MAX_BOUND_BYTES 2048
#define SPARE_BYTES 16

/* Each of these writes SPARE_BYTES, of which the first are the value. */
static inline void put_decimal(uint8_t *to, weir_decimal value, uint32_t width) {
    __extension__ unsigned __int128 highest = (unsigned __int128)value << (128 - 8 * width);
    uint64_t halves[] = {htobe64((uint64_t)(highest >> 64)), htobe64((uint64_t)highest)};
    memcpy(to, halves, sizeof halves);
}

static inline void put_int96(uint8_t *to, weir_timestamp time) {
    int64_t days = civil_floor_divide(time.seconds, WEIR_SECONDS_PER_DAY);
    int64_t halves[] = {(time.seconds - days * WEIR_SECONDS_PER_DAY) * WEIR_NANOS_PER_SECOND + time.nanos,
                        days + PARQUET_JULIAN_1970};
    memcpy(to, halves, sizeof halves);
}

static bool store_timestamp(const parquet_writer *w, const written_leaf *l, weir_timestamp time, weir_buffer *out) {
    if (w->zone && l->type.id == WEIR_TIMESTAMP) time = weir_zone_to_instant(w->zone, time);
    if (l->stored == PQ_INT96) {
        put_int96(weir_buffer_reserve(out, SPARE_BYTES), time);
        out->size += l->width;
        return true;
    }
    int64_t units = parquet_units_per_second(l->unit), step = WEIR_NANOS_PER_SECOND / units;
    weir_decimal number = (weir_decimal)time.seconds * units + time.nanos / step;
    weir_buffer_append(out, &number, sizeof(int64_t));
    return number == (int64_t)number && time.nanos % step == 0;
}

bool parquet_store(const parquet_writer *w, const written_leaf *l, weir_bytes value, weir_buffer *out) {
    if (weir_type_is_timestamp(l->type)) return store_timestamp(w, l, weir_value_timestamp(value), out);
    if (l->type.id == WEIR_DECIMAL) {
        put_decimal(weir_buffer_reserve(out, SPARE_BYTES), weir_value_decimal(value), l->width);
        out->size += l->width;
    } else if (l->stored == PQ_INT32 || l->stored == PQ_INT64) {
        int64_t step = l->type.id == WEIR_TIME ? WEIR_NANOS_PER_SECOND / parquet_units_per_second(l->unit) : 1;
        weir_buffer_append(out, &(int64_t){weir_value_int(value) / step}, l->width);
    } else {
        if (!l->width) weir_buffer_append(out, &(uint32_t){(uint32_t)value.size}, sizeof(uint32_t));
        weir_buffer_append(out, value.data, value.size);
    }
    return true;
}

void parquet_store_all(const parquet_writer *w, const written_leaf *l, const weir_column *values, weir_buffer *out) {
    uint32_t width = l->width;
    size_t size = (size_t)(values->length - values->null_count) * width;
    uint8_t *to = weir_buffer_reserve(out, size + SPARE_BYTES);
    bool is_decimal = l->type.id == WEIR_DECIMAL, is_int96 = l->stored == PQ_INT96 && !w->zone;
    bool is_alike = width == values->width && !is_decimal && l->type.id != WEIR_TIME;
    if (is_alike && !values->null_count) {
        weir_buffer_append(out, values->values, size);
        return;
    }
    for (uint32_t row = 0; row < values->length; row++) {
        if (weir_column_is_null(values, row)) continue;
        if (is_decimal)
            put_decimal(to, weir_column_decimal(values, row), width);
        else if (is_int96)
            put_int96(to, weir_column_timestamp(values, row));
        else if (is_alike)
            memcpy(to, values->values + (size_t)row * width, width);
        else
            parquet_store(w, l, weir_column_bytes(values, row), out);
        to += width;
    }
    out->size = (size_t)(to - out->data);
}

typedef enum { BY_BYTES, BY_INT, BY_REAL, BY_DECIMAL, BY_TIME } order;

static inline bool is_less(order by, const weir_column *values, uint32_t a, uint32_t b) {
    switch (by) {
    case BY_INT: return weir_column_int(values, a) < weir_column_int(values, b);
    case BY_REAL: return weir_column_real(values, a) < weir_column_real(values, b);
    case BY_DECIMAL: return weir_column_decimal(values, a) < weir_column_decimal(values, b);
    case BY_TIME: {
        weir_timestamp x = weir_column_timestamp(values, a), y = weir_column_timestamp(values, b);
        return x.seconds != y.seconds ? x.seconds < y.seconds : x.nanos < y.nanos;
    }
    default: {
        weir_bytes x = weir_column_bytes(values, a), y = weir_column_bytes(values, b);
        return x.size && y.size && *x.data != *y.data ? *x.data < *y.data : weir_bytes_compare(x, y) < 0;
    }
    }
}

/* Inlined with a constant order. False if it meets NaN, which has no place in one. */
static inline __attribute__((always_inline)) bool find_by(order by, const weir_column *values, uint32_t bounds[2]) {
    uint32_t least = 0;
    while (weir_column_is_null(values, least)) least++;
    uint32_t greatest = least;
    for (uint32_t row = least; row < values->length; row++) {
        if (weir_column_is_null(values, row)) continue;
        if (by == BY_REAL && isnan(weir_column_real(values, row))) return false;
        if (is_less(by, values, greatest, row))
            greatest = row;
        else if (is_less(by, values, row, least))
            least = row;
    }
    bounds[0] = least;
    bounds[1] = greatest;
    return true;
}

/* The rows of the least and the greatest value, of a column that has any. */
static bool find_bounds(weir_type type, const weir_column *values, uint32_t bounds[2]) {
    return !values->width                 ? find_by(BY_BYTES, values, bounds)
           : weir_type_is_real(type)      ? find_by(BY_REAL, values, bounds)
           : type.id == WEIR_DECIMAL      ? find_by(BY_DECIMAL, values, bounds)
           : weir_type_is_timestamp(type) ? find_by(BY_TIME, values, bounds)
                                          : find_by(BY_INT, values, bounds);
}

/* A bound of zero must take in both zeros. */
static void put_bound(parquet_writer *w, const written_leaf *l, weir_bytes value, int id, thrift_writer *footer) {
    w->page.size = 0;
    parquet_store(w, l, value, &w->page);
    if (weir_type_is_real(l->type) && weir_value_real(value) == 0)
        w->page.data[l->width - 1] = id == STATISTICS_MIN ? 0x80 : 0;
    thrift_put_bytes(footer, id, l->width ? weir_buffer_view(&w->page) : value);
}

void parquet_put_statistics(parquet_writer *w, const written_leaf *l, const weir_column *values,
                            thrift_writer *footer) {
    /* INT96 has no order, and a change of summer time upsets that of wall clocks. */
    uint32_t bounds[2];
    bool has_bounds = l->stored != PQ_INT96 && !(w->zone && l->type.id == WEIR_TIMESTAMP) &&
                      values->null_count < values->length && find_bounds(l->type, values, bounds);
    thrift_begin_struct(footer, META_STATISTICS);
    thrift_put_number(footer, STATISTICS_NULLS, THRIFT_I64, values->null_count);
    if (has_bounds && weir_column_bytes(values, bounds[0]).size <= MAX_BOUND_BYTES &&
        weir_column_bytes(values, bounds[1]).size <= MAX_BOUND_BYTES) {
        put_bound(w, l, weir_column_bytes(values, bounds[1]), STATISTICS_MAX, footer);
        put_bound(w, l, weir_column_bytes(values, bounds[0]), STATISTICS_MIN, footer);
    }
    thrift_end_struct(footer);
}
