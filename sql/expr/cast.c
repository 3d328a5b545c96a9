/* CAST and TRY_CAST. Each target type has a converter for one value. */
#include "sql/expr/kernels.h"

#include <math.h>

#include "common/entries.h"
#include "common/scalar_text.h"
#include "sql/expr/fit.h"
#include "weir/text.h"

/* Any outcome but the first leaves the column as it was. */
typedef enum { CONVERTED, MALFORMED, OUT_OF_RANGE, DECIMAL_OVERFLOW, TOO_LONG } outcome;

typedef outcome converter(call *c, const vector *v, uint32_t i);

bool cast_resolve(const function *f, signature *s) {
    (void)f;
    return cast_is_allowed(s->args[0], s->result);
}

static outcome to_boolean(call *c, const vector *v, uint32_t i) {
    bool value;
    if (!weir_type_is_text(v->type))
        value = vector_int(v, i) != 0;
    else if (!scalar_parse_boolean(vector_bytes(v, i), &value))
        return MALFORMED;
    weir_column_append_int(c->out, value);
    return CONVERTED;
}

/* As in Java: saturates at the limits of BIGINT or INT, and wraps from there into the narrower types. */
static int64_t real_to_integer(double value, weir_type_id target) {
    int64_t max = target == WEIR_BIGINT ? INT64_MAX : INT32_MAX, min = -max - 1;
    if (isnan(value)) return 0;
    return value >= (double)max ? max : value <= (double)min ? min : (int64_t)value;
}

static outcome to_integer(call *c, const vector *v, uint32_t i) {
    int64_t value;
    if (weir_type_is_text(v->type)) {
        weir_parse_result result = scalar_parse_integer(scalar_trim(vector_bytes(v, i)), c->out->width, &value);
        if (result != WEIR_PARSED) return result == WEIR_PARSE_MALFORMED ? MALFORMED : OUT_OF_RANGE;
    } else if (v->type.id == WEIR_DECIMAL) {
        value = (int64_t)(vector_decimal(v, i) / weir_decimal_power(v->type.scale));
    } else {
        value = weir_type_is_real(v->type) ? real_to_integer(vector_real(v, i), c->type.id) : vector_int(v, i);
    }
    weir_column_append_int(c->out, value);
    return CONVERTED;
}

static outcome to_real(call *c, const vector *v, uint32_t i) {
    bool single = c->type.id == WEIR_FLOAT;
    double value;
    if (weir_type_is_text(v->type)) {
        if (!scalar_parse_real(scalar_trim(vector_bytes(v, i)), single, c->scratch, &value)) return MALFORMED;
    } else if (v->type.id == WEIR_DECIMAL) {
        value = weir_decimal_to_double(vector_decimal(v, i), v->type.scale);
    } else if (weir_type_is_real(v->type)) {
        value = vector_real(v, i);
    } else {
        /* Through a double, a BIGINT would be rounded twice. */
        value = single ? (float)vector_int(v, i) : (double)vector_int(v, i);
    }
    weir_column_append_real(c->out, value);
    return CONVERTED;
}

static outcome to_decimal(call *c, const vector *v, uint32_t i) {
    int precision = c->type.precision, scale = c->type.scale;
    weir_decimal value;
    bool fits;
    if (weir_type_is_text(v->type)) {
        weir_parse_result result = weir_decimal_parse(scalar_trim(vector_bytes(v, i)), precision, scale, &value);
        if (result == WEIR_PARSE_MALFORMED) return MALFORMED;
        fits = result == WEIR_PARSED;
    } else if (weir_type_is_real(v->type)) {
        if (!isfinite(vector_real(v, i))) return OUT_OF_RANGE;
        fits = weir_decimal_from_double(vector_real(v, i), precision, scale, &value);
    } else {
        weir_decimal exact = v->type.id == WEIR_DECIMAL ? vector_decimal(v, i) : vector_int(v, i);
        fits = weir_decimal_rescale(exact, v->type.scale, precision, scale, &value);
    }
    if (!fits) return DECIMAL_OVERFLOW;
    weir_column_append_decimal(c->out, value);
    return CONVERTED;
}

static outcome to_bytes(call *c, const vector *v, uint32_t i) {
    weir_bytes value;
    if (weir_type_has_length(v->type)) {
        value = vector_bytes(v, i);
        if (weir_type_is_binary(v->type) && weir_type_is_text(c->type) && !weir_utf8_is_valid(value)) return MALFORMED;
    } else {
        c->scratch->size = 0;
        weir_format_value(c->scratch, v->type, v->column, v->rows[i], c->zone);
        value = weir_buffer_view(c->scratch);
    }
    fitted result = fit_to_type(value, c->type);
    if (!call_has_room(c, result.kept.size + result.padding)) return TOO_LONG;
    fit_append(c->out, result);
    return CONVERTED;
}

/* The value as a wall clock in the session's zone. A TIME falls on 1970-01-01. */
static bool read_wall_clock(const call *c, const vector *v, uint32_t i, weir_timestamp *out) {
    int32_t days = 0;
    int64_t nanos = 0;
    if (weir_type_is_timestamp(v->type)) {
        *out = vector_timestamp(v, i);
        if (v->type.id == WEIR_TIMESTAMP_LTZ) *out = weir_zone_to_local(c->zone, *out);
        return true;
    }
    if (v->type.id == WEIR_DATE) {
        days = (int32_t)vector_int(v, i);
    } else if (v->type.id == WEIR_TIME) {
        nanos = vector_int(v, i);
    } else {
        weir_bytes text = vector_bytes(v, i);
        if (weir_type_is_timestamp(c->type)) return weir_timestamp_parse(text, out);
        if (!(c->type.id == WEIR_DATE ? weir_date_parse(text, &days) : weir_time_parse(text, &nanos))) return false;
    }
    *out = weir_timestamp_of(days, nanos);
    return true;
}

static outcome to_temporal(call *c, const vector *v, uint32_t i) {
    weir_timestamp value;
    if (v->type.id == WEIR_TIMESTAMP_LTZ && c->type.id == WEIR_TIMESTAMP_LTZ) {
        value = vector_timestamp(v, i);
    } else {
        if (!read_wall_clock(c, v, i, &value)) return MALFORMED;
        if (c->type.id == WEIR_TIMESTAMP_LTZ) value = weir_zone_to_instant(c->zone, value);
    }
    if (!weir_timestamp_is_valid(value)) return OUT_OF_RANGE;
    value.nanos = weir_nanos_truncate(value.nanos, c->type.precision);
    if (weir_type_is_timestamp(c->type))
        weir_column_append_timestamp(c->out, value);
    else if (c->type.id == WEIR_DATE)
        weir_column_append_int(c->out, weir_timestamp_days(value));
    else
        weir_column_append_int(c->out, weir_timestamp_nanos_of_day(value));
    return CONVERTED;
}

static converter *converter_to(weir_type type);

/* Items are converted one by one, by way of a column for each type of width. */
typedef struct {
    weir_column from[WEIR_MILLISECONDS + 1], to[WEIR_MILLISECONDS + 1];
    weir_buffer run;
} item_room;

static void item_room_release(void *state) {
    item_room *room = state;
    for (size_t i = 0; i < WEIR_COUNT(room->from); i++) {
        weir_column_free(&room->from[i]);
        weir_column_free(&room->to[i]);
    }
    weir_buffer_free(&room->run);
}

static weir_column *emptied(weir_column *columns, weir_type type) {
    if (!columns[type.id].capacity) weir_column_init(&columns[type.id], type);
    weir_column_truncate(&columns[type.id], 0);
    return &columns[type.id];
}

static outcome convert_scalar(call *c, item_room *room, weir_type from, weir_type to, weir_bytes *item) {
    /* A cast that nobody wrote cuts no text. */
    if (c->variant == CAST_ASSIGN && weir_type_has_length(to) && types_share_form(from, to)) return CONVERTED;
    weir_column *input = emptied(room->from, from);
    weir_column_append_value(input, *item);
    call inner = *c;
    inner.type = to;
    inner.out = emptied(room->to, to);
    outcome result = converter_to(to)(&inner, &(vector){from, input, c->frame->zeros}, 0);
    *item = result == CONVERTED ? weir_column_value(inner.out, 0) : WEIR_NO_VALUE;
    return result == DECIMAL_OVERFLOW && c->variant != CAST_ASSIGN ? CONVERTED : result;
}

static outcome convert_items(call *c, item_room *room, weir_type from, weir_type to, weir_bytes items) {
    size_t start = room->run.size;
    weir_bytes item;
    for (size_t n = 0; weir_item_next(&items, &item); n++) {
        weir_type item_from = weir_item_type(from, n), item_to = weir_item_type(to, n);
        outcome result = CONVERTED;
        if (item.data && weir_type_is_nested(item_to)) {
            size_t begun = weir_item_begin(&room->run);
            result = convert_items(c, room, item_from, item_to, item);
            weir_item_end(&room->run, begun);
        } else {
            if (item.data && !cast_changes_nothing(item_from, item_to))
                result = convert_scalar(c, room, item_from, item_to, &item);
            weir_item_append(&room->run, item);
        }
        if (result != CONVERTED) return result;
        if (!call_has_room(c, room->run.size)) return TOO_LONG;
    }
    if (to.id == WEIR_MAP) entries_make_distinct(&room->run, start, true);
    return CONVERTED;
}

static outcome to_nested(call *c, const vector *v, uint32_t i) {
    item_room *room = call_state(c, sizeof *room, item_room_release);
    room->run.size = 0;
    outcome result = convert_items(c, room, v->type, c->type, vector_bytes(v, i));
    if (result == CONVERTED) weir_column_append_value(c->out, weir_buffer_value(&room->run));
    return result;
}

static converter *converter_to(weir_type type) {
    if (weir_type_is_nested(type)) return to_nested;
    if (type.id == WEIR_BOOLEAN) return to_boolean;
    if (type.id == WEIR_DECIMAL) return to_decimal;
    if (weir_type_is_integer(type)) return to_integer;
    if (weir_type_is_real(type)) return to_real;
    return weir_type_has_length(type) ? to_bytes : to_temporal;
}

static weir_status reject(call *c, uint32_t i, outcome problem) {
    /* As a key of one nameless column, the value comes out quoted, escaped and cut to a readable length. */
    weir_field field = {.name = "", .type = c->args[0].type};
    weir_column view = *c->args[0].column;
    weir_batch batch = {.schema = {&field, 1}, .columns = &view};
    c->scratch->size = 0;
    weir_format_key(c->scratch, &batch, c->args[0].rows[i], (weir_key){c->frame->zeros, 1}, c->zone);
    const char *value = weir_buffer_text(c->scratch) + strlen("=");

    const char *hint = c->variant == CAST_ASSIGN ? "Widen the column, or use TRY_CAST to get NULL for such values."
                                                 : "Use TRY_CAST to get NULL for such values.";
    return call_reject(c, i, hint, "cannot cast %s to %s%s", value, weir_type_name(c->type).text,
                       problem == MALFORMED ? "" : ": it is out of range");
}

weir_status cast_kernel(call *c) {
    converter *convert = converter_to(c->type);
    for (uint32_t i = 0; i < c->count; i++) {
        outcome result = convert(c, &c->args[0], i);
        if (result == CONVERTED) continue;
        if (result == TOO_LONG)
            WEIR_TRY(call_reject_size(c, i));
        else if (c->variant == CAST_TRY || (c->variant == CAST_PLAIN && result == DECIMAL_OVERFLOW))
            weir_column_append_null(c->out);
        else
            WEIR_TRY(reject(c, i, result));
    }
    return WEIR_OK;
}
