/* Delimited text. */
#include "connectors/formats/format.h"

#include <utf8proc.h>

#include "common/scalar_text.h"
#include "common/scan.h"

/* In UTF-8. One of no size matches nothing. */
typedef struct {
    uint8_t bytes[4];
    size_t size;
} character;

typedef struct {
    character delimiter, quote, escape, element_delimiter;
    bool is_special[256]; /* starts one of the first three, or ends a line */
    const char *null_literal;
    bool has_comments;
    weir_buffer field;
} csv_state;

/* Flink reads Java's escapes in the delimiter. */
static int32_t unescaped(const char *text) {
    static const char letters[] = "tbf0\\", meanings[] = "\t\b\f\0\\";
    if (text[0] != '\\' || !text[1]) return -1;
    if (!text[2] && strchr(letters, text[1])) return meanings[strchr(letters, text[1]) - letters];
    bool is_hex = text[1] == 'u';
    char *end;
    long code = strtol(text + 1 + is_hex, &end, is_hex ? 16 : 8);
    return !*end && end - text <= 6 && utf8proc_codepoint_valid((int32_t)code) ? (int32_t)code : -1;
}

static weir_status read_character(const weir_options *options, const char *key, character *out, weir_error *err) {
    const char *text = weir_option_text(options, key);
    if (!text) return WEIR_OK;
    int32_t code = unescaped(text);
    if (code < 0 && (size_t)utf8proc_iterate((const uint8_t *)text, -1, &code) != strlen(text)) code = -1;
    if (code >= 0 && code != '\n' && code != '\r') {
        out->size = (size_t)utf8proc_encode_char(code, out->bytes);
        return WEIR_OK;
    }
    weir_error_set(err, weir_option_pos(options, key), "option '%s' must be one character, and no line end", key);
    weir_hint(err, "Write a tab as \\t, and other control characters like \\u0001.");
    return WEIR_INVALID;
}

static weir_status check_fields(weir_schema fields, weir_error *err) {
    for (const weir_field *f = fields.fields; f < fields.fields + fields.count; f++) {
        bool fits = f->type.id != WEIR_MAP;
        for (uint32_t i = 0; i < f->type.child_count; i++) fits &= !weir_type_is_nested(f->type.children[i].type);
        if (fits) continue;
        weir_error_set(err, (weir_sql_pos){0}, "CSV cannot hold column '%s' of type %s", f->name,
                       weir_type_name(f->type).text);
        weir_hint(err, "It takes an ARRAY or ROW of plain values. Declare the column as STRING, or use JSON.");
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

static weir_status open_csv(format_decoder *d, weir_error *err) {
    const weir_options *options = d->options;
    csv_state *c = d->state = weir_alloc(1, sizeof *c);
    c->null_literal = weir_option_text(options, "csv.null-literal");
    c->has_comments = weir_option_bool(options, "csv.allow-comments");
    d->ignores_errors = weir_option_bool(options, "csv.ignore-parse-errors");
    WEIR_TRY(read_character(options, "csv.field-delimiter", &c->delimiter, err));
    WEIR_TRY(read_character(options, "csv.escape-character", &c->escape, err));
    WEIR_TRY(read_character(options, "csv.array-element-delimiter", &c->element_delimiter, err));
    if (!weir_option_bool(options, "csv.disable-quote-character")) {
        WEIR_TRY(read_character(options, "csv.quote-character", &c->quote, err));
    } else if (weir_option_given(options, "csv.quote-character")) {
        weir_error_set(err, weir_option_pos(options, "csv.quote-character"),
                       "the quote character is both given and disabled");
        weir_hint(err, "Remove one of the two options.");
        return WEIR_INVALID;
    }
    /* A doubled quote stands for itself anyway. */
    if (memcmp(&c->escape.bytes, &c->quote.bytes, sizeof c->quote.bytes) == 0 && c->quote.size) c->escape.size = 0;
    c->is_special['\n'] = c->is_special['\r'] = c->is_special[*c->delimiter.bytes] = c->is_special[*c->quote.bytes] =
        c->is_special[*c->escape.bytes] = true;
    return check_fields(d->fields, err);
}

static void close_csv(void *state) {
    weir_buffer_free(&((csv_state *)state)->field);
}

static bool take(weir_bytes *text, const character *wanted) {
    if (!wanted->size || text->size < wanted->size || *text->data != *wanted->bytes ||
        memcmp(text->data, wanted->bytes, wanted->size) != 0)
        return false;
    scan_skip(text, wanted->size);
    return true;
}

static void pass(weir_bytes *text, size_t size, weir_buffer *out) {
    if (out) weir_buffer_append(out, text->data, size);
    scan_skip(text, size);
}

static void pass_escaped(weir_bytes *text, weir_buffer *out) {
    static const char letters[] = "0nrt", meanings[] = "\0\n\r\t";
    if (!text->size) return;
    const char *letter = memchr(letters, *text->data, sizeof letters - 1);
    if (out) weir_buffer_append_byte(out, letter ? (uint8_t)meanings[letter - letters] : *text->data);
    scan_skip(text, 1);
}

typedef enum { BEFORE_FIELD, AT_LINE_END, AT_TEXT_END, IN_OPEN_QUOTE } field_end;

/* Takes a field and its delimiter. out may be NULL. *is_broken is set if text follows its closing quote. */
static field_end take_field(const csv_state *c, weir_bytes *text, weir_buffer *out, bool *is_broken) {
    bool in_quotes = take(text, &c->quote), was_quoted = in_quotes;
    for (;;) {
        size_t plain = 0;
        while (plain < text->size && !c->is_special[text->data[plain]]) plain++;
        bool after_quotes = was_quoted && !in_quotes;
        *is_broken |= after_quotes && scalar_trim((weir_bytes){text->data, plain}).size;
        pass(text, plain, after_quotes ? NULL : out);
        if (!text->size) return in_quotes ? IN_OPEN_QUOTE : AT_TEXT_END;
        if (!in_quotes && (*text->data == '\n' || *text->data == '\r')) return AT_LINE_END;
        if (!in_quotes && take(text, &c->delimiter)) return BEFORE_FIELD;
        *is_broken |= after_quotes;
        if (take(text, &c->escape)) {
            pass_escaped(text, out);
        } else if (in_quotes && take(text, &c->quote)) {
            in_quotes = take(text, &c->quote);
            if (in_quotes && out) weir_buffer_append(out, c->quote.bytes, c->quote.size);
        } else {
            pass(text, 1, out);
        }
    }
}

static bool is_comment(const csv_state *c, weir_bytes text) {
    while (scan_byte(&text, ' ')) continue;
    return c->has_comments && scan_byte(&text, '#');
}

static size_t measure_record(const format_decoder *d, weir_bytes text) {
    const csv_state *c = d->state;
    weir_bytes rest = text;
    bool is_broken = false;
    if (is_comment(c, text))
        while (rest.size && *rest.data != '\n' && *rest.data != '\r') scan_skip(&rest, 1);
    while (take_field(c, &rest, NULL, &is_broken) == BEFORE_FIELD) continue;
    bool has_return = scan_byte(&rest, '\r') && rest.size;
    return scan_byte(&rest, '\n') || has_return ? text.size - rest.size : 0;
}

static bool read_value(format_decoder *d, weir_bytes text, weir_type type, weir_buffer *out, bool *is_null);

static bool read_items(format_decoder *d, weir_bytes text, weir_type type, weir_buffer *out) {
    const character *delimiter = &((csv_state *)d->state)->element_delimiter;
    uint32_t count = 0;
    for (bool more = text.size || type.id == WEIR_ROW, is_null; more; count++) {
        const uint8_t *end = memmem(text.data, text.size, delimiter->bytes, delimiter->size);
        weir_bytes item = {text.data, end ? (size_t)(end - text.data) : text.size};
        if ((more = end)) scan_skip(&text, item.size + delimiter->size);
        size_t start = out->size, begun = weir_item_begin(out);
        if (!read_value(d, type.id == WEIR_ARRAY ? scalar_trim(item) : item, weir_item_type(type, count), out,
                        &is_null))
            return false;
        weir_item_end(out, begun);
        if (is_null) out->size = start;
        if (is_null) weir_item_append(out, WEIR_NO_VALUE);
    }
    return type.id == WEIR_ARRAY || count == type.child_count ||
           format_fail(d, "it has %u parts, but the ROW has %u", count, type.child_count);
}

static bool read_value(format_decoder *d, weir_bytes text, weir_type type, weir_buffer *out, bool *is_null) {
    const char *null_literal = ((csv_state *)d->state)->null_literal;
    *is_null =
        (null_literal && weir_bytes_equal(text, weir_bytes_of(null_literal))) || (type.id == WEIR_ROW && !text.size);
    if (*is_null) return format_check_null(d, type);
    *is_null =
        !(weir_type_is_nested(type) ? read_items(d, text, type, out) : format_read_scalar(d, text, type, ' ', out));
    if (*is_null && !text.size) weir_buffer_append_text(&d->fault, " ('csv.null-literal' = '' makes it NULL)");
    return !*is_null || (d->ignores_errors && format_check_null(d, type));
}

/* text has no data for a field that the line lacks. */
static bool read_column(format_decoder *d, weir_bytes text, uint32_t index, weir_column *columns) {
    if (d->columns[index] == FORMAT_UNWANTED) return true;
    const weir_field *field = &d->fields.fields[index];
    bool is_null = true;
    d->value.size = 0;
    if (!(text.data ? read_value(d, text, field->type, &d->value, &is_null) : format_check_null(d, field->type)))
        return format_blame(d, field->name);
    weir_column_append_value(&columns[d->columns[index]], is_null ? WEIR_NO_VALUE : weir_buffer_value(&d->value));
    return true;
}

static bool read_record(format_decoder *d, weir_bytes text, weir_column *columns) {
    csv_state *c = d->state;
    uint32_t count = 0;
    bool is_broken = false, good = true;
    for (field_end end = BEFORE_FIELD; end == BEFORE_FIELD; count++) {
        c->field.size = 0;
        end = take_field(c, &text, &c->field, &is_broken);
        if (end == IN_OPEN_QUOTE) return format_fail(d, "a quote is never closed");
        if (is_broken) return format_fail(d, "field %u goes on after its closing quote", count + 1);
        if (count == d->fields.count && end != BEFORE_FIELD && !c->field.size) return good;
        if (good && count < d->fields.count) good = read_column(d, weir_buffer_value(&c->field), count, columns);
    }
    if (count > d->fields.count || (count < d->fields.count && !d->ignores_errors))
        return format_fail(d, "the line has %u field%s, but the table has %u", count, count == 1 ? "" : "s",
                           d->fields.count);
    while (good && count < d->fields.count) good = read_column(d, WEIR_NO_VALUE, count++, columns);
    return good;
}

static format_outcome decode(format_decoder *d, weir_bytes record, weir_column *columns, uint32_t row) {
    (void)row;
    const csv_state *c = d->state;
    bool takes_empty_line =
        d->fields.count == 1 && (weir_type_is_text(d->fields.fields->type) || (c->null_literal && !*c->null_literal));
    if (is_comment(c, record) || (!record.size && (c->has_comments || !(d->ignores_errors || takes_empty_line))))
        return FORMAT_NO_ROW;
    return read_record(d, record, columns) ? FORMAT_ROW : FORMAT_FAULT;
}

const format csv_format = {
    .name = "csv", .open = open_csv, .measure = measure_record, .decode = decode, .close = close_csv};
