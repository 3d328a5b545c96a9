/* Values in the form in which the file has them, and the least and greatest of a column. */
#include <math.h>

#include "connectors/parquet/writing.h"

/* A longer bound is left out, as other writers do. */
#define MAX_BOUND_BYTES 2048

static bool store_timestamp(const parquet_writer *w, const written_leaf *l, weir_timestamp time, weir_buffer *out) {
    if (w->zone && l->type.id == WEIR_TIMESTAMP) time = weir_zone_to_instant(w->zone, time);
    if (l->stored == PQ_INT96) {
        weir_buffer_append(out, &(int64_t){weir_timestamp_nanos_of_day(time)}, sizeof(int64_t));
        weir_buffer_append(out, &(int32_t){weir_timestamp_days(time) + PARQUET_JULIAN_1970}, sizeof(int32_t));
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
        uint8_t *to = weir_buffer_reserve(out, l->width);
        for (uint32_t i = 0; i < l->width; i++) to[i] = value.data[l->width - 1 - i];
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
    bool is_alike = l->width && l->width == values->width && l->type.id != WEIR_DECIMAL && l->type.id != WEIR_TIME;
    if (is_alike && !values->null_count) {
        weir_buffer_append(out, values->values, weir_column_values_size(values));
        return;
    }
    for (uint32_t row = 0; row < values->length; row++)
        if (!weir_column_is_null(values, row)) parquet_store(w, l, weir_column_bytes(values, row), out);
}

static inline bool is_less(weir_type type, const weir_column *values, uint32_t a, uint32_t b) {
    if (!values->width) {
        weir_bytes x = weir_column_bytes(values, a), y = weir_column_bytes(values, b);
        return x.size && y.size && *x.data != *y.data ? *x.data < *y.data : weir_bytes_compare(x, y) < 0;
    }
    if (weir_type_is_real(type)) return weir_column_real(values, a) < weir_column_real(values, b);
    if (type.id == WEIR_DECIMAL) return weir_column_decimal(values, a) < weir_column_decimal(values, b);
    if (!weir_type_is_timestamp(type)) return weir_column_int(values, a) < weir_column_int(values, b);
    weir_timestamp x = weir_column_timestamp(values, a), y = weir_column_timestamp(values, b);
    return x.seconds != y.seconds ? x.seconds < y.seconds : x.nanos < y.nanos;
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
    /* INT96 has no order, NaN has no place in one, and a change of summer time upsets that of wall clocks. */
    bool has_bounds =
        l->stored != PQ_INT96 && !(w->zone && l->type.id == WEIR_TIMESTAMP) && values->null_count < values->length;
    uint32_t least = 0;
    while (has_bounds && weir_column_is_null(values, least)) least++;
    uint32_t greatest = least;
    for (uint32_t row = least; has_bounds && row < values->length; row++) {
        if (weir_column_is_null(values, row)) continue;
        if (is_less(l->type, values, greatest, row))
            greatest = row;
        else if (is_less(l->type, values, row, least))
            least = row;
        else if (weir_type_is_real(l->type))
            has_bounds = !isnan(weir_column_real(values, row));
    }
    thrift_begin_struct(footer, META_STATISTICS);
    thrift_put_number(footer, STATISTICS_NULLS, THRIFT_I64, values->null_count);
    if (has_bounds && weir_column_bytes(values, least).size <= MAX_BOUND_BYTES &&
        weir_column_bytes(values, greatest).size <= MAX_BOUND_BYTES) {
        put_bound(w, l, weir_column_bytes(values, greatest), STATISTICS_MAX, footer);
        put_bound(w, l, weir_column_bytes(values, least), STATISTICS_MIN, footer);
    }
    thrift_end_struct(footer);
}
