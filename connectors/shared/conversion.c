#include "connectors/shared/conversion.h"

#include <math.h>

#include "weir/decimal.h"
#include "weir/text.h"

/* Decimal digits that survive in each floating-point type. */
#define REAL_DIGITS 6
#define DOUBLE_DIGITS 15

static bool fits_floating(weir_type from, stored_kind to) {
    if (from.id == WEIR_DECIMAL) return from.precision <= (to == STORED_REAL ? REAL_DIGITS : DOUBLE_DIGITS);
    if (from.id == WEIR_INT || from.id == WEIR_DOUBLE) return to == STORED_DOUBLE;
    return from.id != WEIR_BIGINT;
}

static write_fit exact_if(bool possible) {
    return possible ? FIT_EXACT : FIT_IMPOSSIBLE;
}

static write_fit fit_of_number(weir_type from, stored_type to) {
    switch (to.kind) {
    case STORED_BOOLEAN: return exact_if(weir_type_is_integer(from));
    case STORED_INTEGER: return exact_if(!weir_type_is_real(from));
    case STORED_NUMERIC:
        return to.scale < 0 || (weir_type_is_real(from) && to.scale != STORED_UNLIMITED) ? FIT_ROUNDED : FIT_EXACT;
    case STORED_REAL:
    case STORED_DOUBLE: return fits_floating(from, to.kind) ? FIT_EXACT : FIT_ROUNDED;
    default: return FIT_IMPOSSIBLE;
    }
}

/* The server reads the text, and rounds what it has read to the column's scale. */
static write_fit fit_of_text(stored_type to) {
    if (to.kind == STORED_NUMERIC && to.scale != STORED_UNLIMITED) return FIT_ROUNDED;
    if (stored_has_seconds(to.kind) && to.scale < STORED_SECOND_DIGITS) return FIT_ROUNDED;
    return exact_if(to.kind != STORED_UNUSABLE);
}

write_conversion conversion_of_elements(const write_conversion *conversion, weir_bytes array, weir_column *elements) {
    write_conversion each = {
        .from = conversion->from.children->type, .to = *conversion->to.element, .zone = conversion->zone};
    if (elements) weir_column_init(elements, each.from);
    for (weir_bytes item; weir_item_next(&array, &item);) weir_column_append_value(elements, item);
    return each;
}

write_fit conversion_fit(const write_conversion *conversion) {
    weir_type from = conversion->from;
    stored_kind to = conversion->to.kind;
    if (weir_type_is_text(from)) return fit_of_text(conversion->to);
    if (weir_type_is_binary(from)) return exact_if(to == STORED_BYTES);
    if (from.id == WEIR_ARRAY && conversion->to.element && !conversion->is_key) {
        write_conversion each = conversion_of_elements(conversion, WEIR_NO_VALUE, NULL);
        return conversion_fit(&each);
    }
    if (from.id > WEIR_TIMESTAMP_LTZ) return FIT_IMPOSSIBLE;
    if (to == STORED_TEXT || from.id == WEIR_NULL) return FIT_EXACT;
    if (weir_type_is_numeric(from)) return fit_of_number(from, conversion->to);
    if (from.id == WEIR_BOOLEAN) return exact_if(to == STORED_BOOLEAN || to == STORED_INTEGER || to == STORED_NUMERIC);
    if (from.id == WEIR_TIME) return exact_if(to == STORED_TIME);
    return exact_if(to == STORED_TIMESTAMP || to == STORED_INSTANT || (from.id == WEIR_DATE && to == STORED_DATE));
}

bool conversion_merges_keys(const write_conversion *conversion) {
    weir_type from = conversion->from;
    stored_type to = conversion->to;
    if (from.id == WEIR_CHAR && to.padded) return true;
    return weir_type_is_text(from) &&
           (to.loose || (to.kind != STORED_TEXT && to.kind != STORED_BYTES && to.kind != STORED_ENUM));
}

const char conversion_nul_refusal[] = "the text holds a NUL byte, which the server cannot store";

static const char *check_text(const write_conversion *conversion, const weir_column *column, uint32_t row) {
    weir_bytes text = weir_column_bytes(column, row);
    if (text.size == 0) return NULL;
    if (!conversion->to.takes_nul && memchr(text.data, 0, text.size)) return conversion_nul_refusal;
    /* Trailing spaces mean nothing in a CHAR. Elsewhere they do, yet the server drops those that do not fit. */
    bool padding_counts = conversion->from.id != WEIR_CHAR;
    if (conversion->is_key && conversion->to.padded && padding_counts && text.data[text.size - 1] == ' ')
        return "the key ends in a space, so a padded column cannot tell it from the key without";
    size_t length = (size_t)conversion->to.length;
    if (text.size <= length) return NULL;
    if (conversion->to.padded || (!padding_counts && !conversion->is_key))
        while (text.size && text.data[text.size - 1] == ' ') text.size--;
    return weir_utf8_length(text) > length ? "value too long" : NULL;
}

static const char *check_decimal(const write_conversion *conversion, const weir_column *column, uint32_t row) {
    weir_decimal unit = weir_decimal_power(conversion->from.scale - conversion->to.scale);
    return weir_column_decimal(column, row) % unit ? "the number would lose digits after its point" : NULL;
}

static const char *check_seconds(const write_conversion *conversion, const weir_column *column, uint32_t row) {
    int64_t nanos =
        conversion->from.id == WEIR_TIME ? weir_column_int(column, row) : weir_column_timestamp(column, row).nanos;
    return weir_nanos_truncate(nanos, conversion->to.scale) != nanos ? "the time would lose digits of its second"
                                                                     : NULL;
}

static const char *check_zoned_key(const write_conversion *conversion, const weir_column *column, uint32_t row) {
    const weir_zone *zone = conversion->zone;
    weir_timestamp value = weir_column_timestamp(column, row);
    weir_timestamp back = conversion->from.id == WEIR_TIMESTAMP_LTZ
                              ? weir_zone_to_instant(zone, weir_zone_to_local(zone, value))
                              : weir_zone_to_local(zone, weir_zone_to_instant(zone, value));
    if (back.seconds != value.seconds) return "the clocks change at this time, so the key would stand for another";
    return conversion->to.kind == STORED_TEXT ? NULL : check_seconds(conversion, column, row);
}

static const char *check_floating_key(const write_conversion *conversion, const weir_column *column, uint32_t row) {
    (void)conversion;
    double value = weir_column_real(column, row);
    return value == 0 && signbit(value) ? "the server cannot tell the key -0.0 from 0.0" : NULL;
}

static const char *check_elements(const write_conversion *conversion, const weir_column *column, uint32_t row) {
    weir_column elements;
    write_conversion each = conversion_of_elements(conversion, weir_column_bytes(column, row), &elements);
    const char *refusal = NULL;
    for (uint32_t i = 0; i < elements.length && !refusal; i++) refusal = conversion_refusal(&each, &elements, &i, 1);
    weir_column_free(&elements);
    return refusal == conversion_nul_refusal ? "an element holds a NUL byte, which the server cannot store" : refusal;
}

/* NULL if every value may go to the server. */
static value_check *check_for(const write_conversion *conversion) {
    weir_type from = conversion->from;
    stored_type to = conversion->to;
    if (from.id == WEIR_ARRAY) return check_elements;
    if (weir_type_is_text(from)) return to.kind == STORED_BYTES ? NULL : check_text;
    bool crosses_zones = weir_type_is_timestamp(from) && (from.id == WEIR_TIMESTAMP_LTZ) != (to.kind == STORED_INSTANT);
    if (crosses_zones && conversion->is_key) return check_zoned_key;
    if (to.kind == STORED_TEXT) return NULL;
    if (weir_type_is_real(from)) return conversion->is_key ? check_floating_key : NULL;
    if (from.id == WEIR_DECIMAL && (to.kind == STORED_INTEGER || to.kind == STORED_NUMERIC))
        return to.scale >= 0 && to.scale < from.scale ? check_decimal : NULL;
    if (from.id == WEIR_TIME || weir_type_is_timestamp(from)) return to.scale < from.precision ? check_seconds : NULL;
    return NULL;
}

const char *conversion_refusal(const write_conversion *conversion, const weir_column *column, const uint32_t *rows,
                               uint32_t count) {
    if (conversion->is_key && column->null_count)
        for (uint32_t i = 0; i < count; i++)
            if (weir_column_is_null(column, rows[i])) return "a key cannot be NULL";
    /* A NULL is zero or empty, and so passes every check. */
    value_check *check = check_for(conversion);
    const char *refusal = NULL;
    for (uint32_t i = 0; check && i < count && !refusal; i++) refusal = check(conversion, column, rows[i]);
    for (uint32_t i = 0; conversion->check && i < count && !refusal; i++)
        refusal = conversion->check(conversion, column, rows[i]);
    return refusal;
}

weir_timestamp conversion_timestamp(const write_conversion *conversion, weir_timestamp value) {
    bool from_instant = conversion->from.id == WEIR_TIMESTAMP_LTZ, to_instant = conversion->to.kind == STORED_INSTANT;
    if (from_instant == to_instant) return value;
    return to_instant ? weir_zone_to_instant(conversion->zone, value) : weir_zone_to_local(conversion->zone, value);
}
