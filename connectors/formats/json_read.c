#include "connectors/formats/json.h"

#include "common/base64.h"
#include "common/entries.h"
#include "common/json_text.h"
#include "weir/decimal.h"

/* Fields mostly come in their declared order, so the search starts after the last. fields.count if there is none. */
static uint32_t find_field(weir_schema fields, weir_bytes key, uint32_t last) {
    for (uint32_t tried = 0, i = last + 1; tried < fields.count; tried++, i++) {
        if (i >= fields.count) i = 0;
        if (weir_bytes_equal(weir_bytes_of(fields.fields[i].name), key)) return i;
    }
    return fields.count;
}

static bool check_missing(format_codec *c, const weir_field *field) {
    bool good =
        ((json_state *)c->state)->needs_all ? format_fail(c, "it is missing") : format_check_null(c, field->type);
    return good || format_blame(c, field->name);
}

static bool read_value(format_codec *c, weir_bytes value, weir_type type, weir_buffer *out, bool *is_null);

static bool read_item(format_codec *c, weir_bytes value, weir_type type, weir_buffer *out) {
    bool is_null;
    size_t start = out->size, begun = weir_item_begin(out);
    if (!read_value(c, value, type, out, &is_null)) return false;
    weir_item_end(out, begun);
    if (is_null) out->size = start;
    if (is_null) weir_item_append(out, WEIR_NO_VALUE);
    return true;
}

/* From here down to json_read_column, the text is known to be JSON. */
static bool read_collection(format_codec *c, weir_bytes text, weir_type type, weir_buffer *out) {
    size_t start = out->size;
    weir_bytes key, value;
    for (json_text_walk walk = {.text = &text}; json_text_next(&walk, &((json_state *)c->state)->text, &key);) {
        if (type.id == WEIR_MAP) weir_item_append(out, key.size ? key : weir_bytes_of(""));
        json_text_value(&text, &value);
        if (!read_item(c, value, type.children[type.child_count - 1].type, out)) return false;
    }
    if (type.id == WEIR_MAP) entries_make_distinct(out, start, true);
    return true;
}

static bool read_row(format_codec *c, weir_bytes text, weir_schema fields, weir_buffer *out) {
    weir_bytes *values = weir_alloc(fields.count + 1, sizeof *values), key;
    uint32_t field = fields.count;
    for (json_text_walk walk = {.text = &text}; json_text_next(&walk, &((json_state *)c->state)->text, &key);)
        json_text_value(&text, &values[field = find_field(fields, key, field)]);
    bool good = true;
    for (uint32_t i = 0; good && i < fields.count; i++) {
        const weir_field *f = &fields.fields[i];
        good = values[i].data ? read_item(c, values[i], f->type, out) || format_blame(c, f->name) : check_missing(c, f);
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

static bool is_like_base64(weir_bytes text) {
    weir_buffer bytes = {0};
    bool is_like = text.size && text.size % 4 == 0 && base64_decode(&bytes, text);
    weir_buffer_free(&bytes);
    return is_like;
}

static bool read_present(format_codec *c, weir_bytes value, weir_type type, weir_buffer *out) {
    json_state *j = c->state;
    uint8_t first = *value.data;
    if (weir_type_is_nested(type)) {
        if (first != (type.id == WEIR_ARRAY ? '[' : '{')) return format_fail_value(c, value, type, "");
        return type.id == WEIR_ROW ? read_row(c, value, (weir_schema){type.children, type.child_count}, out)
                                   : read_collection(c, value, type, out);
    }
    weir_bytes text = value;
    if (first == '"') {
        if (!json_text_string(&value, &j->text, &text)) return format_fail(c, "its text has half a surrogate pair");
    } else if (weir_type_is_text(type) && (first == '{' || first == '[')) {
        json_text_compact(out, value, &c->scratch);
        return true;
    } else if (weir_type_is_integer(type)) {
        text = whole_part(j, value);
    }
    if (format_read_scalar(c, text, type, j->between, out)) return true;
    /* Base64 of a number's bytes, or {"scale": ..., "value": ...}. */
    if (weir_type_is_numeric(type) && (first == '{' || (first == '"' && is_like_base64(text))))
        c->remedy = "If Debezium wrote it, it is a decimal in Base64: set decimal.handling.mode = string there.";
    return false;
}

static bool read_value(format_codec *c, weir_bytes value, weir_type type, weir_buffer *out, bool *is_null) {
    *is_null = *value.data == 'n' || !read_present(c, value, type, out);
    return !*is_null || (*value.data == 'n' ? format_check_null(c, type) : format_forgive(c, type));
}

bool json_read_column(format_codec *c, weir_bytes value, const weir_field *field, weir_column *column) {
    bool is_null;
    c->value.size = 0;
    if (!read_value(c, value, field->type, &c->value, &is_null)) return format_blame(c, field->name);
    weir_column_append_value(column, is_null ? WEIR_NO_VALUE : weir_buffer_value(&c->value));
    return true;
}

/* An integer of up to 18 digits that fits the column. */
static inline bool take_integer(weir_bytes *text, weir_column *column) {
    const uint8_t *first = text->data + (*text->data == '-'), *at = first, *end = text->data + text->size;
    uint64_t magnitude = 0;
    for (; at < end && (unsigned)(*at - '0') <= 9; at++) magnitude = magnitude * 10 + (*at - '0');
    if (at == first || at - first > 18 || at == end || (*at != ',' && *at != '}') ||
        (*first == '0' && at > first + 1) || magnitude >> (column->width * 8 - 1))
        return false;
    weir_column_append_int(column, first > text->data ? -(int64_t)magnitude : (int64_t)magnitude);
    scan_skip(text, (size_t)(at - text->data));
    return true;
}

/* The commonest values go into their column in one pass. False, with nothing taken, for any other. */
static inline bool take_common(json_state *j, weir_bytes *text, weir_type type, weir_column *column) {
    uint8_t first = json_text_peek(text);
    if (first && weir_type_is_integer(type)) return take_integer(text, column);
    weir_bytes rest = *text, string;
    if (first != '"' || !weir_type_is_text(type) || !json_text_string(&rest, &j->text, &string)) return false;
    weir_column_append_bytes(column, string.data, string.size);
    *text = rest;
    return true;
}

/* The comma and key of the field that is declared next, if they stand as json_encode would write them. */
static inline bool take_label(json_text_walk *walk, weir_bytes label) {
    weir_bytes *text = walk->text;
    if (text->size <= label.size || *text->data != (walk->closer ? ',' : '{') ||
        memcmp(text->data + 1, label.data, label.size) != 0)
        return false;
    scan_skip(text, 1 + label.size);
    walk->closer = '}';
    return true;
}

bool json_read_fields(format_codec *c, weir_bytes object, weir_batch *rows) {
    json_state *j = c->state;
    if (json_text_peek(&object) != '{') return format_fail(c, "it is no JSON object");
    json_text_walk walk = {.text = &object};
    uint32_t row = weir_batch_rows(rows), count = c->fields.count;
    for (uint32_t next = 0;;) {
        uint32_t field = next;
        weir_bytes key, value;
        if (next == count || !take_label(&walk, j->labels[next])) {
            if (!json_text_next(&walk, &j->text, &key)) break;
            field = find_field(c->fields, key, next - 1);
        }
        if (field < count) next = field + 1;
        weir_column *column =
            field == count || c->columns[field] == FORMAT_UNWANTED ? NULL : &rows->columns[c->columns[field]];
        if (column && column->length > row) weir_column_truncate(column, row);
        if (column && take_common(j, &object, c->fields.fields[field].type, column)) continue;
        if ((walk.failed = !json_text_value(&object, &value))) break;
        if (column && !json_read_column(c, value, &c->fields.fields[field], column)) return false;
    }
    json_text_peek(&object);
    return (!walk.failed && !object.size) || format_fail(c, "it is not one whole JSON object");
}

bool json_end_row(format_codec *c, weir_batch *rows, weir_row_kind kind) {
    for (uint32_t i = 0; i < c->fields.count; i++) {
        if (c->columns[i] == FORMAT_UNWANTED || rows->columns[c->columns[i]].length > weir_batch_rows(rows)) continue;
        if (!check_missing(c, &c->fields.fields[i])) return false;
        weir_column_append_null(&rows->columns[c->columns[i]]);
    }
    weir_batch_end_row(rows, kind);
    return true;
}

bool json_decode(format_codec *c, weir_bytes record, weir_batch *rows) {
    json_text_peek(&record);
    return !record.size || (json_read_fields(c, record, rows) && json_end_row(c, rows, WEIR_INSERT));
}
