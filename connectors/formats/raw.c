/* The raw format: a record is the bytes of one column. */
#include <iconv.h>
#include <strings.h>

#include "connectors/formats/format.h"
#include "weir/text.h"

typedef struct {
    bool is_big_endian, converts;
    bool is_marked; /* UTF-16 */
    const char *charset;
    iconv_t converter;
} raw_state;

static bool is_named(const char *charset, const char *bits) {
    return strncasecmp(charset, "UTF", 3) == 0 && strcmp(charset + 3 + (charset[3] == '-'), bits) == 0;
}

static weir_status open_raw(format_codec *c, weir_error *err) {
    raw_state *s = c->state = arena_alloc(&c->memory, 1, sizeof *s);
    if (c->fields.count != 1 ||
        !(weir_type_has_length(c->fields.fields->type) || c->fields.fields->type.id < WEIR_DECIMAL)) {
        weir_error_set(err, (weir_sql_pos){0},
                       "format 'raw' takes one column: of text, bytes, BOOLEAN, an integer, FLOAT or DOUBLE");
        weir_hint(err, "Declare one STRING, and take it apart in the query.");
        return WEIR_INVALID;
    }
    s->is_big_endian = weir_option_is(&c->context->table->options, format_key(c, "endianness"), "big-endian");
    s->charset = format_text(c, "charset");
    if (is_named(s->charset, "8")) return WEIR_OK;
    /* For these two Java takes the highest byte first, and iconv the machine's order. */
    s->is_marked = is_named(s->charset, "16");
    const char *name = s->is_marked ? "UTF-16BE" : is_named(s->charset, "32") ? "UTF-32BE" : s->charset;
    s->converter = c->writes ? iconv_open(name, "UTF-8") : iconv_open("UTF-8", name);
    s->converts = (intptr_t)s->converter != -1;
    /* After two slashes, iconv takes orders to drop or replace characters. */
    if (s->converts && *s->charset && !strchr(s->charset, '/')) return WEIR_OK;
    return format_reject(c, "charset", "names no known encoding", "`iconv -l` lists them.", err);
}

static void close_raw(void *state) {
    raw_state *s = state;
    if (s->converts) iconv_close(s->converter);
}

static bool convert(const raw_state *s, weir_bytes text, weir_buffer *out) {
    enum { MOST_BYTES_FOR_ONE = 4, MARKS = 16 };
    size_t room = text.size * MOST_BYTES_FOR_ONE + MARKS;
    char *from = (char *)text.data, *to = (char *)weir_buffer_reserve(out, room);
    iconv(s->converter, NULL, NULL, NULL, NULL);
    bool good =
        iconv(s->converter, &from, &text.size, &to, &room) == 0 && iconv(s->converter, NULL, NULL, &to, &room) == 0;
    out->size = (size_t)((uint8_t *)to - out->data);
    return good;
}

/* Between a column's form and a record's, either way. */
static bool transcode(const raw_state *s, weir_type type, weir_bytes value, weir_buffer *out) {
    if (weir_type_is_text(type) && s->converts) return convert(s, value, out);
    if (weir_type_has_length(type) || !s->is_big_endian)
        weir_buffer_append(out, value.data, value.size);
    else
        while (value.size) weir_buffer_append_byte(out, value.data[--value.size]);
    return true;
}

/* Without its byte-order mark, and with the highest bytes first. */
static weir_bytes unmarked(weir_bytes text, weir_buffer *scratch) {
    bool is_swapped = text.size >= 2 && text.size % 2 == 0 && memcmp(text.data, "\xff\xfe", 2) == 0;
    if (!is_swapped && (text.size < 2 || memcmp(text.data, "\xfe\xff", 2) != 0)) return text;
    scratch->size = 0;
    for (size_t i = 2; i < text.size; i++) weir_buffer_append_byte(scratch, text.data[i ^ is_swapped]);
    return weir_buffer_value(scratch);
}

static bool decode(format_codec *c, weir_bytes record, weir_batch *rows) {
    const raw_state *s = c->state;
    weir_type type = c->fields.fields->type;
    uint32_t width = weir_type_width(type);
    if (width && record.size != width)
        return format_fail(c, "it has %zu bytes, and %s has %u", record.size, weir_type_name(type).text, width);
    c->value.size = 0;
    if (s->is_marked && weir_type_is_text(type)) record = unmarked(record, &c->scratch);
    if (!transcode(s, type, record, &c->value) ||
        (weir_type_is_text(type) && !weir_utf8_is_valid(weir_buffer_value(&c->value))))
        return format_fail(c, "it is not %s", s->charset);
    if (type.id == WEIR_BOOLEAN) *c->value.data = *c->value.data != 0;
    if (*c->columns != FORMAT_UNWANTED)
        weir_column_append_value(&rows->columns[*c->columns], weir_buffer_value(&c->value));
    weir_batch_end_row(rows, WEIR_INSERT);
    return true;
}

static bool encode(format_codec *c, const weir_batch *rows, uint32_t row, weir_buffer *out) {
    const raw_state *s = c->state;
    weir_bytes value = weir_column_value(&rows->columns[*c->columns], row);
    c->is_null = !value.data;
    if (s->is_marked && value.size && weir_type_is_text(c->fields.fields->type))
        weir_buffer_append_text(out, "\xfe\xff");
    return c->is_null || transcode(s, c->fields.fields->type, value, out) ||
           format_fail(c, "%s lacks one of its characters", s->charset);
}

const format raw_format = {
    .name = "raw", .is_bare = true, .open = open_raw, .decode = decode, .encode = encode, .close = close_raw};
