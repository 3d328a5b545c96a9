#include "connectors/mysql/charset.h"

#include "common/scan.h"
#include "connectors/mysql/quote.h"
#include "weir/text.h"

/* No set has a second byte below FIRST_TRAIL, so a line feed always stands for itself. */
enum { FIRST_LEAD = 0x80, FIRST_TRAIL = 0x40, PAIR_COUNT = 128 * 256, SEPARATOR = '\n' };

bool mysql_charset_is_utf8(const char *name) {
    return strncmp(name, "utf8", 4) == 0;
}

/* The bytes of an entry in a table of singles or of pairs. Returns how many, or 0 for an entry not to ask about. */
static size_t code_of(size_t entry, bool pairs, uint8_t code[2]) {
    code[0] = (uint8_t)(pairs ? FIRST_LEAD + (entry >> 8) : entry);
    code[1] = (uint8_t)entry;
    if (pairs) return code[1] >= FIRST_TRAIL ? 2 : 0;
    return code[0] != SEPARATOR;
}

/* Has the server convert every code, one to a line. */
static weir_status convert_codes(mysql_client *client, const char *name, size_t count, bool pairs, weir_bytes *lines,
                                 weir_error *err) {
    weir_buffer codes = {0}, literal = {0};
    for (size_t entry = 0; entry < count; entry++) {
        uint8_t code[2];
        weir_buffer_append(&codes, code, code_of(entry, pairs, code));
        weir_buffer_append_byte(&codes, SEPARATOR);
    }
    mysql_quote_bytes(&literal, weir_buffer_view(&codes));
    weir_status status = mysql_client_query(client, err, "SELECT CONVERT(CONVERT(%s USING %s) USING utf8mb4)",
                                            weir_buffer_text(&literal), name);
    weir_buffer_free(&codes);
    weir_buffer_free(&literal);
    return status == WEIR_OK ? mysql_client_expect_value(client, lines, err) : status;
}

static weir_status load_characters(mysql_client *client, const char *name, mysql_character *characters, bool pairs,
                                   weir_error *err) {
    size_t count = pairs ? PAIR_COUNT : 256;
    weir_bytes lines;
    WEIR_TRY(convert_codes(client, name, count, pairs, &lines, err));
    size_t entry = 0;
    for (const uint8_t *end; entry < count && (end = memchr(lines.data, SEPARATOR, lines.size)); entry++) {
        weir_bytes line = {lines.data, (size_t)(end - lines.data)};
        scan_skip(&lines, line.size + 1);
        if (line.size > MYSQL_CHARSET_MAX_GROWTH || !weir_utf8_is_valid(line) || weir_utf8_length(line) != 1) continue;
        if (line.data[0] == '?' && (pairs || entry != '?')) continue; /* the server's mark for no character */
        characters[entry].size = (uint8_t)line.size;
        memcpy(characters[entry].utf8, line.data, line.size);
    }
    if (entry == count && lines.size == 0) return WEIR_OK;
    return weir_fail(err, WEIR_INVALID, "cannot learn the character set %s from the server", name);
}

weir_status mysql_charset_load(mysql_client *client, const char *name, arena *memory, const mysql_charset **charset,
                               weir_error *err) {
    weir_bytes max_bytes;
    *charset = NULL;
    WEIR_TRY(mysql_client_query(client, err,
                                "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = %s",
                                mysql_quote_text(memory, name)));
    WEIR_TRY(mysql_client_expect_value(client, &max_bytes, err));
    bool has_pairs = scan_byte(&max_bytes, '2') && strcmp(name, "ucs2") != 0;
    if (!has_pairs && !scan_byte(&max_bytes, '1')) return WEIR_OK;

    mysql_charset *loaded = arena_alloc(memory, 1, sizeof *loaded);
    loaded->singles[SEPARATOR] = (mysql_character){1, {SEPARATOR}};
    WEIR_TRY(load_characters(client, name, loaded->singles, false, err));
    if (has_pairs) {
        loaded->pairs = arena_alloc(memory, PAIR_COUNT, sizeof *loaded->pairs);
        WEIR_TRY(load_characters(client, name, loaded->pairs, true, err));
    }
    *charset = loaded;
    return WEIR_OK;
}

bool mysql_charset_decode(const mysql_charset *charset, weir_bytes text, weir_buffer *out) {
    uint8_t *room = weir_buffer_reserve(out, text.size * MYSQL_CHARSET_MAX_GROWTH), *at = room;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t first = text.data[i];
        mysql_character character = charset->singles[first];
        if (!character.size && charset->pairs && first >= FIRST_LEAD && i + 1 < text.size)
            character = charset->pairs[(first - FIRST_LEAD) << 8 | text.data[++i]];
        if (!character.size) return false;
        memcpy(at, character.utf8, MYSQL_CHARSET_MAX_GROWTH);
        at += character.size;
    }
    out->size += (size_t)(at - room);
    return true;
}
