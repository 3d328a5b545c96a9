#include "connectors/mysql/quote.h"

#include "common/digits.h"

char *mysql_quote_name(arena *memory, const char *name) {
    return arena_quote(memory, name, '`');
}

char *mysql_quote_text(arena *memory, const char *text) {
    weir_buffer digits = {0};
    mysql_quote_bytes(&digits, weir_bytes_of(text));
    char *quoted = arena_format(memory, "_utf8mb4 %s", weir_buffer_text(&digits));
    weir_buffer_free(&digits);
    return quoted;
}

void mysql_quote_bytes(weir_buffer *out, weir_bytes value) {
    weir_buffer_append_text(out, "x'");
    digits_append_hex(out, value);
    weir_buffer_append_byte(out, '\'');
}

void mysql_quote_escaped(weir_buffer *out, weir_bytes value) {
    uint8_t *room = weir_buffer_reserve(out, 2 * value.size + 2), *at = room;
    *at++ = '\'';
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = value.data[i];
        if (byte == '\'' || byte == '\\' || byte == 0) *at++ = '\\';
        *at++ = byte ? byte : '0';
    }
    *at++ = '\'';
    out->size += (size_t)(at - room);
}
