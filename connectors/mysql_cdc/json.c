#include "connectors/mysql_cdc/json.h"

#include <math.h>

#include "common/base64.h"
#include "common/digits.h"
#include "connectors/mysql/print.h"
#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/stored.h"
#include "weir/text.h"

enum {
    SMALL_OBJECT,
    LARGE_OBJECT,
    SMALL_ARRAY,
    LARGE_ARRAY,
    LITERAL,
    INT16,
    UINT16,
    INT32,
    UINT32,
    INT64,
    UINT64,
    DOUBLE,
    STRING,
    OPAQUE = 15
};
enum { MAX_DEPTH = 150, MAX_GROWTH = 16, BASE64_LINE_BYTES = 57 };

typedef struct {
    weir_buffer *out;
    size_t limit; /* of its size: damaged offsets can name the same values over and over */
    bool is_modern;
} printer;

static void print_string(weir_buffer *out, weir_bytes text) {
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    weir_buffer_append_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        const char *found =
            byte >= ' ' && byte != '"' && byte != '\\' ? NULL : memchr(special, byte, sizeof special - 1);
        if (found)
            weir_buffer_printf(out, "\\%c", letters[found - special]);
        else if (byte < ' ')
            weir_buffer_printf(out, "\\u%04x", byte);
        else
            weir_buffer_append_byte(out, byte);
    }
    weir_buffer_append_byte(out, '"');
}

/* Its length comes first, seven bits to a byte. */
static weir_bytes read_counted(wire *in) {
    uint64_t size = 0, byte = 0x80;
    for (int shift = 0; byte & 0x80 && shift < 35; shift += 7) size |= ((byte = wire_uint(in, 1)) & 0x7F) << shift;
    return wire_bytes(in, size);
}

static bool print_double(const printer *p, double value) {
    size_t start = p->out->size;
    mysql_print_double(p->out, value);
    if (p->is_modern && !strpbrk(weir_buffer_text(p->out) + start, ".e")) weir_buffer_append_text(p->out, ".0");
    return isfinite(value);
}

static bool print_decimal(weir_buffer *out, wire in) {
    uint32_t digits = (uint32_t)wire_uint(&in, 1), fraction = (uint32_t)wire_uint(&in, 1);
    if (!in.rest.size || in.rest.size != stored_decimal_size(digits, fraction)) return false;
    weir_buffer room = {0};
    weir_bytes text = stored_decimal(in.rest, digits, fraction, &room);
    weir_buffer_append(out, text.data, text.size);
    weir_buffer_free(&room);
    return true;
}

static bool print_time(weir_buffer *out, uint64_t type, wire in) {
    mysql_column column = {.length = 6, .kind = type == MYSQL_TYPE_DATE ? MYSQL_KIND_DATE : MYSQL_KIND_DATETIME};
    mysql_value value = {.integer = wire_int(&in, 8, false)};
    if (type == MYSQL_TYPE_TIME) {
        uint64_t packed = value.integer < 0 ? -(uint64_t)value.integer : (uint64_t)value.integer, clock = packed >> 24;
        int64_t micros = mysql_datetime_micros_of_day((mysql_datetime){
            .hour = clock >> 12 & 1023, .minute = clock >> 6 & 63, .second = clock & 63, .micros = packed & 0xFFFFFF});
        column.kind = MYSQL_KIND_TIME;
        value.integer = value.integer < 0 ? -micros : micros;
    }
    weir_buffer_append_byte(out, '"');
    mysql_value_format(out, &column, &value, NULL);
    weir_buffer_append_byte(out, '"');
    return !in.failed;
}

static bool print_opaque(const printer *p, wire *in) {
    weir_buffer *out = p->out;
    uint64_t type = wire_uint(in, 1);
    wire data = {.rest = read_counted(in)};
    if (type == MYSQL_TYPE_NEWDECIMAL) return print_decimal(out, data);
    if (type == MYSQL_TYPE_DATE || type == MYSQL_TYPE_TIME || type == MYSQL_TYPE_DATETIME ||
        type == MYSQL_TYPE_TIMESTAMP)
        return print_time(out, type, data);
    weir_buffer_printf(out, "\"base64:type%u:", (unsigned)type);
    while (data.rest.size) {
        base64_encode(out, wire_bytes(&data, WEIR_MIN(data.rest.size, BASE64_LINE_BYTES)));
        if (data.rest.size) weir_buffer_append_text(out, p->is_modern ? "\\n" : "\n");
    }
    weir_buffer_append_byte(out, '"');
    return true;
}

static bool print_value(const printer *p, uint64_t type, wire in, int depth);

static wire from_offset(weir_bytes container, uint64_t offset) {
    wire in = {.rest = container};
    wire_bytes(&in, offset);
    return in;
}

/* A count and a size, an entry for each key, one for each value, and then what the entries point to. */
static bool print_container(const printer *p, uint64_t type, wire in, int depth) {
    bool is_object = type <= LARGE_OBJECT;
    size_t width = type == LARGE_OBJECT || type == LARGE_ARRAY ? 4 : 2;
    weir_bytes whole = in.rest;
    uint64_t count = wire_uint(&in, width), size = wire_uint(&in, width);
    wire keys = {.rest = wire_bytes(&in, is_object ? count * (width + 2) : 0)};
    wire values = {.rest = wire_bytes(&in, count * (width + 1))};
    if (in.failed || size > whole.size || depth > MAX_DEPTH) return false;
    whole.size = size;
    weir_buffer_append_byte(p->out, is_object ? '{' : '[');
    for (uint64_t i = 0; i < count; i++) {
        if (i) weir_buffer_append_text(p->out, ", ");
        if (is_object) {
            wire key = from_offset(whole, wire_uint(&keys, width));
            print_string(p->out, wire_bytes(&key, wire_uint(&keys, 2)));
            weir_buffer_append_text(p->out, ": ");
            if (key.failed) return false;
        }
        uint64_t member = wire_uint(&values, 1);
        wire entry = {.rest = wire_bytes(&values, width)};
        bool is_inline = member >= LITERAL && member <= (width == 4 ? UINT32 : UINT16);
        if (!print_value(p, member, is_inline ? entry : from_offset(whole, wire_uint(&entry, width)), depth + 1))
            return false;
    }
    weir_buffer_append_byte(p->out, is_object ? '}' : ']');
    return true;
}

static bool print_value(const printer *p, uint64_t type, wire in, int depth) {
    static const char *const literals[] = {"null", "true", "false"};
    if (p->out->size > p->limit) return false;
    if (type <= LARGE_ARRAY) return print_container(p, type, in, depth);
    uint64_t literal;
    switch (type) {
    case LITERAL:
        literal = wire_uint(&in, 1);
        if (literal >= WEIR_COUNT(literals)) return false;
        weir_buffer_append_text(p->out, literals[literal]);
        break;
    case INT16:
    case INT32:
    case INT64: weir_format_int(p->out, wire_int(&in, (size_t)2 << (type - INT16) / 2, false)); break;
    case UINT16:
    case UINT32:
    case UINT64: digits_append(p->out, wire_uint(&in, (size_t)2 << (type - UINT16) / 2), 1); break;
    case DOUBLE: return print_double(p, wire_real(&in, 8)) && !in.failed;
    case STRING: print_string(p->out, read_counted(&in)); break;
    case OPAQUE: return print_opaque(p, &in) && !in.failed;
    default: return false;
    }
    return !in.failed;
}

bool binlog_json_format(weir_buffer *out, weir_bytes stored, bool is_modern) {
    /* A column that was added as NOT NULL holds nothing at all. */
    if (!stored.size) stored = (weir_bytes){(const uint8_t *)"\4\0", 2};
    wire in = {.rest = stored};
    uint64_t type = wire_uint(&in, 1);
    return print_value(&(printer){out, out->size + MAX_GROWTH * stored.size, is_modern}, type, in, 0);
}
