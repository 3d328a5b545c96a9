#include "connectors/mysql/quote.h"

char *mysql_quote_name(arena *memory, const char *name) {
    char *quoted = arena_alloc(memory, 2 * strlen(name) + 3, 1), *at = quoted;
    *at++ = '`';
    for (; *name; name++) {
        if (*name == '`') *at++ = '`';
        *at++ = *name;
    }
    *at = '`';
    return quoted;
}

char *mysql_quote_text(arena *memory, const char *text) {
    weir_buffer digits = {0};
    mysql_quote_bytes(&digits, weir_bytes_of(text));
    char *quoted = arena_format(memory, "_utf8mb4 %s", weir_buffer_text(&digits));
    weir_buffer_free(&digits);
    return quoted;
}

void mysql_quote_bytes(weir_buffer *out, weir_bytes value) {
    static const char digits[] = "0123456789abcdef";
    weir_buffer_append_text(out, "x'");
    for (size_t i = 0; i < value.size; i++) {
        weir_buffer_append_byte(out, digits[value.data[i] >> 4]);
        weir_buffer_append_byte(out, digits[value.data[i] & 15]);
    }
    weir_buffer_append_byte(out, '\'');
}
