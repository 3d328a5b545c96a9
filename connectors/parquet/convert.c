/* From a file's values to those of the declared type. */
#include "common/civil.h"
#include "common/scan.h"
#include "connectors/parquet/reading.h"
#include "connectors/shared/reading.h"
#include "weir/decimal.h"
#include "weir/text.h"

bool parquet_can_convert(const leaf *l) {
    weir_type to = l->declared;
    bool is_whole = l->type == PQ_INT32 || l->type == PQ_INT64;
    if (l->logical == LOGICAL_NULL) return true;
    if (l->logical == LOGICAL_DECIMAL)
        return (is_whole || l->type >= PQ_BYTES) && l->scale >= 0 && l->scale <= WEIR_MAX_PRECISION &&
               (to.id == WEIR_DECIMAL || to.id == WEIR_DOUBLE || (weir_type_is_integer(to) && !l->scale));
    if (l->type >= PQ_BYTES) return weir_type_has_length(to);
    if (l->type == PQ_INT96) return weir_type_is_timestamp(to);
    if (!is_whole)
        return l->type == PQ_BOOLEAN ? to.id == WEIR_BOOLEAN
                                     : to.id == WEIR_DOUBLE || (to.id == WEIR_FLOAT && l->type == PQ_FLOAT);
    if (weir_type_is_timestamp(to)) return l->logical == LOGICAL_TIMESTAMP;
    if (to.id == WEIR_DATE || to.id == WEIR_TIME)
        return l->logical == (to.id == WEIR_DATE ? LOGICAL_DATE : LOGICAL_TIME);
    return weir_type_is_numeric(to) && to.id != WEIR_FLOAT;
}

static const char *add_number(const leaf *l, weir_decimal number, weir_column *out) {
    weir_type to = l->declared;
    int scale = l->logical == LOGICAL_DECIMAL ? l->scale : 0;
    if (weir_type_is_integer(to)) return reading_append_whole(number, out);
    if (!weir_decimal_fits(number, WEIR_MAX_PRECISION)) return READING_OUT_OF_RANGE;
    if (to.id == WEIR_DOUBLE) return reading_append_real(weir_decimal_to_double(number, scale), out);
    if (scale == to.scale ? !weir_decimal_fits(number, to.precision)
                          : !weir_decimal_rescale(number, scale, to.precision, to.scale, &number))
        return READING_OUT_OF_RANGE;
    weir_column_append_decimal(out, number);
    return NULL;
}

static const char *add_big_endian(const leaf *l, weir_bytes bytes, weir_column *out) {
    weir_decimal number = bytes.size && *bytes.data & 0x80 ? -1 : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (number >> 119 != number >> 127) return READING_OUT_OF_RANGE;
        number = number * 256 + bytes.data[i];
    }
    return add_number(l, number, out);
}

static const char *add_timestamp(const leaf *l, weir_timestamp time, weir_column *out) {
    if (l->zone && weir_timestamp_is_valid(time))
        time = (l->declared.id == WEIR_TIMESTAMP ? weir_zone_to_local : weir_zone_to_instant)(l->zone, time);
    return weir_timestamp_is_valid(time) ? reading_append_timestamp(time, l->declared, out) : READING_OUT_OF_RANGE;
}

static const char *add_whole(const leaf *l, weir_bytes bytes, weir_column *out) {
    int64_t number = weir_value_int(bytes), units = parquet_units_per_second(l->unit),
            step = WEIR_NANOS_PER_SECOND / units;
    if (weir_type_is_timestamp(l->declared))
        return add_timestamp(
            l, (weir_timestamp){civil_floor_divide(number, units), (number % units + units) % units * step}, out);
    if (l->declared.id == WEIR_TIME) {
        if ((uint64_t)number / (uint64_t)units >= WEIR_SECONDS_PER_DAY) return READING_OUT_OF_RANGE;
        return reading_append_whole(weir_nanos_truncate(number * step, l->declared.precision), out);
    }
    if (l->declared.id == WEIR_DATE)
        return weir_value_is_sound(l->declared, bytes) ? reading_append_whole(number, out) : READING_OUT_OF_RANGE;
    return add_number(l, number + (l->is_unsigned && number < 0 ? (weir_decimal)1 << 8 * bytes.size : 0), out);
}

static const char *add_value(const leaf *l, weir_bytes bytes, weir_column *out) {
    if (l->logical == LOGICAL_NULL) return "stands where the file says that there is none";
    switch (l->type) {
    case PQ_BOOLEAN: return reading_append_whole(*bytes.data, out);
    case PQ_INT32:
    case PQ_INT64: return add_whole(l, bytes, out);
    case PQ_FLOAT:
    case PQ_DOUBLE: weir_column_append_real(out, weir_value_real(bytes)); return NULL;
    case PQ_INT96: {
        int64_t nanos = weir_value_int((weir_bytes){bytes.data, 8}),
                days = weir_value_int((weir_bytes){bytes.data + 8, 4}) - PARQUET_JULIAN_1970;
        return days < INT32_MIN || nanos < INT64_MIN / 2
                   ? READING_OUT_OF_RANGE
                   : add_timestamp(l, weir_timestamp_of((int32_t)days, nanos), out);
    }
    default:
        if (l->logical == LOGICAL_DECIMAL) return add_big_endian(l, bytes, out);
        if (weir_type_is_text(l->declared) && !weir_utf8_is_valid(bytes)) return "is not UTF-8";
        weir_column_append_bytes(out, bytes.data, bytes.size);
        return NULL;
    }
}

/* Whether the stored bytes are the column's own, and any of them are a value. */
static bool is_alike(const leaf *l) {
    static const weir_type_id alike[PQ_FIXED + 1] = {
        [PQ_INT32] = WEIR_INT, [PQ_INT64] = WEIR_BIGINT, [PQ_FLOAT] = WEIR_FLOAT, [PQ_DOUBLE] = WEIR_DOUBLE};
    return alike[l->type] && alike[l->type] == l->declared.id && !l->is_unsigned &&
           (l->logical == LOGICAL_NONE || l->logical == LOGICAL_INTEGER);
}

weir_status parquet_convert(const leaf *l, weir_bytes plain, size_t count, weir_column *out, weir_error *err) {
    weir_column_truncate(out, 0);
    if (count && is_alike(l) && count * l->width <= plain.size) {
        weir_column_reserve(out, (uint32_t)count, 0);
        memcpy(out->values, plain.data, count * l->width);
        out->length = (uint32_t)count;
        return WEIR_OK;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t size = l->width;
        bool has_length = !size && plain.size >= sizeof size;
        if (has_length) {
            memcpy(&size, plain.data, sizeof size);
            scan_skip(&plain, sizeof size);
        }
        if (size > plain.size || (!l->width && !has_length)) return parquet_damaged(err, "a page ends early");
        const char *fault = add_value(l, (weir_bytes){plain.data, size}, out);
        scan_skip(&plain, size);
        if (!fault) continue;
        weir_error_set(err, (weir_sql_pos){0}, "a value of column \"%s\" %s, and so is no %s", l->name, fault,
                       weir_type_name(l->declared).text);
        weir_hint(err, "Declare a type that holds it, such as %s.",
                  weir_type_is_text(l->declared) ? "BYTES" : "BIGINT or a wider DECIMAL");
        return WEIR_INVALID;
    }
    return WEIR_OK;
}
