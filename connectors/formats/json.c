/* One JSON object on each line. */
#include "connectors/formats/format.h"

#include "common/entries.h"
#include "common/json_text.h"
#include "weir/decimal.h"

typedef struct {
    char between;
    bool needs_all;
    weir_buffer text; /* of a key or string that has escapes */
} json_state;

static bool has_text_keys(weir_type type) {
    bool good = type.id != WEIR_MAP || weir_type_is_text(type.children->type);
    for (uint32_t i = 0; i < type.child_count; i++) good = good && has_text_keys(type.children[i].type);
    return good;
}

static weir_status open_json(format_decoder *d, weir_error *err) {
    json_state *j = d->state = weir_alloc(1, sizeof *j);
    j->between = weir_option_is(d->options, "json.timestamp-format.standard", "SQL") ? ' ' : 'T';
    j->needs_all = weir_option_bool(d->options, "json.fail-on-missing-field");
    d->ignores_errors = weir_option_bool(d->options, "json.ignore-parse-errors");
    if (j->needs_all && d->ignores_errors) {
        weir_error_set(err, weir_option_pos(d->options, "json.ignore-parse-errors"),
                       "errors cannot both be ignored and fail the job");
        weir_hint(err, "Remove this option or 'json.fail-on-missing-field'.");
        return WEIR_INVALID;
    }
    for (uint32_t i = 0; i < d->fields.count; i++) {
        if (has_text_keys(d->fields.fields[i].type)) continue;
        weir_error_set(err, (weir_sql_pos){0}, "column '%s' has a MAP whose keys are no text, which JSON cannot hold",
                       d->fields.fields[i].name);
        weir_hint(err, "Declare it as MAP<STRING, ...>.");
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

static void close_json(void *state) {
    weir_buffer_free(&((json_state *)state)->text);
}

static size_t measure_line(const format_decoder *d, weir_bytes text) {
    (void)d;
    const uint8_t *end = memchr(text.data, '\n', text.size);
    return end ? (size_t)(end - text.data) + 1 : 0;
}

/* Fields mostly come in their declared order, so the search starts after the last. fields.count if there is none. */
static uint32_t find_field(weir_schema fields, weir_bytes key, uint32_t last) {
    for (uint32_t tried = 0, i = last + 1; tried < fields.count; tried++, i++) {
        if (i >= fields.count) i = 0;
        if (weir_bytes_equal(weir_bytes_of(fields.fields[i].name), key)) return i;
    }
    return fields.count;
}

static bool check_missing(format_decoder *d, const weir_field *field) {
    bool good =
        ((json_state *)d->state)->needs_all ? format_fail(d, "it is missing") : format_check_null(d, field->type);
    return good || format_blame(d, field->name);
}

static bool read_value(format_decoder *d, weir_bytes value, weir_type type, weir_buffer *out, bool *is_null);

static bool read_item(format_decoder *d, weir_bytes value, weir_type type, weir_buffer *out) {
    bool is_null;
    size_t start = out->size, begun = weir_item_begin(out);
    if (!read_value(d, value, type, out, &is_null)) return false;
    weir_item_end(out, begun);
    if (is_null) out->size = start;
    if (is_null) weir_item_append(out, WEIR_NO_VALUE);
    return true;
}

/* From here down to decode, the text is known to be JSON. */
static bool read_collection(format_decoder *d, weir_bytes text, weir_type type, weir_buffer *out) {
    size_t start = out->size;
    weir_bytes key, value;
    for (json_text_walk walk = {.text = &text}; json_text_next(&walk, &((json_state *)d->state)->text, &key);) {
        if (type.id == WEIR_MAP) weir_item_append(out, key.size ? key : weir_bytes_of(""));
        json_text_value(&text, &value);
        if (!read_item(d, value, type.children[type.child_count - 1].type, out)) return false;
    }
    if (type.id == WEIR_MAP) entries_make_distinct(out, start, true);
    return true;
}

static bool read_row(format_decoder *d, weir_bytes text, weir_schema fields, weir_buffer *out) {
    weir_bytes *values = weir_alloc(fields.count + 1, sizeof *values), key;
    uint32_t field = fields.count;
    for (json_text_walk walk = {.text = &text}; json_text_next(&walk, &((json_state *)d->state)->text, &key);)
        json_text_value(&text, &values[field = find_field(fields, key, field)]);
    bool good = true;
    for (uint32_t i = 0; good && i < fields.count; i++) {
        const weir_field *f = &fields.fields[i];
        good = values[i].data ? read_item(d, values[i], f->type, out) || format_blame(d, f->name) : check_missing(d, f);
        if (!values[i].data) weir_item_append(out, WEIR_NO_VALUE);
    }
    free(values);
    return good;
}

/* As in Flink, a number loses its fraction in an integer column. */
static weir_bytes whole_part(json_state *j, weir_bytes numeral) {
    size_t digits = *numeral.data == '-';
    while (digits < numeral.size && (unsigned)(numeral.data[digits] - '0') <= 9) digits++;
    enum { SCALE = 18 };
    weir_decimal exact;
    if (digits == numeral.size || weir_decimal_parse(numeral, WEIR_MAX_PRECISION, SCALE, &exact) != WEIR_PARSED)
        return numeral;
    j->text.size = 0;
    weir_decimal_format(&j->text, exact / weir_decimal_power(SCALE), 0);
    return weir_buffer_view(&j->text);
}

static bool read_present(format_decoder *d, weir_bytes value, weir_type type, weir_buffer *out) {
    json_state *j = d->state;
    uint8_t first = *value.data;
    if (weir_type_is_nested(type)) {
        if (first != (type.id == WEIR_ARRAY ? '[' : '{')) return format_fail_value(d, value, type, "");
        return type.id == WEIR_ROW ? read_row(d, value, (weir_schema){type.children, type.child_count}, out)
                                   : read_collection(d, value, type, out);
    }
    weir_bytes text = value;
    if (first == '"') {
        if (!json_text_string(&value, &j->text, &text)) return format_fail(d, "its text has half a surrogate pair");
    } else if (weir_type_is_text(type) && (first == '{' || first == '[')) {
        json_text_compact(out, value, &d->scratch);
        return true;
    } else if (weir_type_is_integer(type)) {
        text = whole_part(j, value);
    }
    return format_read_scalar(d, text, type, j->between, out);
}

static bool read_value(format_decoder *d, weir_bytes value, weir_type type, weir_buffer *out, bool *is_null) {
    *is_null = *value.data == 'n' || !read_present(d, value, type, out);
    if (*is_null && *value.data != 'n' && !d->ignores_errors) return false;
    return !*is_null || format_check_null(d, type);
}

static bool read_column(format_decoder *d, weir_bytes value, const weir_field *field, weir_column *column,
                        uint32_t row) {
    bool is_null;
    d->value.size = 0;
    if (!read_value(d, value, field->type, &d->value, &is_null)) return format_blame(d, field->name);
    if (column->length > row) weir_column_truncate(column, row);
    weir_column_append_value(column, is_null ? WEIR_NO_VALUE : weir_buffer_value(&d->value));
    return true;
}

static bool read_record(format_decoder *d, weir_bytes text, weir_column *columns, uint32_t row) {
    if (json_text_peek(&text) != '{') return format_fail(d, "the line is no JSON object");
    json_text_walk walk = {.text = &text};
    weir_bytes key, value;
    for (uint32_t field = d->fields.count; json_text_next(&walk, &((json_state *)d->state)->text, &key);) {
        field = find_field(d->fields, key, field);
        if ((walk.failed = !json_text_value(&text, &value))) break;
        if (field == d->fields.count || d->columns[field] == FORMAT_UNWANTED) continue;
        if (!read_column(d, value, &d->fields.fields[field], &columns[d->columns[field]], row)) return false;
    }
    json_text_peek(&text);
    if (walk.failed || text.size) return format_fail(d, "the line is not one whole JSON object");
    for (uint32_t i = 0; i < d->fields.count; i++) {
        if (d->columns[i] == FORMAT_UNWANTED || columns[d->columns[i]].length > row) continue;
        if (!check_missing(d, &d->fields.fields[i])) return false;
        weir_column_append_null(&columns[d->columns[i]]);
    }
    return true;
}

static format_outcome decode(format_decoder *d, weir_bytes record, weir_column *columns, uint32_t row) {
    json_text_peek(&record);
    return !record.size ? FORMAT_NO_ROW : read_record(d, record, columns, row) ? FORMAT_ROW : FORMAT_FAULT;
}

const format json_format = {
    .name = "json", .open = open_json, .measure = measure_line, .decode = decode, .close = close_json};
