#include "sql/characters.h"

#include <ctype.h>
#include <utf8proc.h>

#include "sql/reject.h"

#define BYTE_ORDER_MARK 0xfeff
#define ZERO_WIDTH_SPACE 0x200b
/* The full-width forms repeat ASCII's visible characters at this distance. */
#define FULL_WIDTH_SHIFT 0xfee0

int32_t character_at(weir_bytes text, size_t offset, size_t *size) {
    *size = offset < text.size;
    if (offset >= text.size) return CHARACTER_END;
    int32_t character = text.data[offset];
    if (character < 0x80) return character ? character : CHARACTER_INVALID;
    utf8proc_ssize_t read = utf8proc_iterate(text.data + offset, (utf8proc_ssize_t)(text.size - offset), &character);
    if (read <= 0) return CHARACTER_INVALID;
    *size = (size_t)read;
    return character;
}

bool character_is_space(int32_t character) {
    if (character < 0x80) return character > 0 && isspace(character);
    return character == BYTE_ORDER_MARK || character == ZERO_WIDTH_SPACE ||
           utf8proc_category(character) == UTF8PROC_CATEGORY_ZS;
}

bool character_starts_name(int32_t character) {
    if (character < 0x80) return character > 0 && (isalpha(character) || character == '_' || character == '$');
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

bool character_continues_name(int32_t character) {
    if (character < 0x80) return character_starts_name(character) || (character >= '0' && character <= '9');
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL;
}

static const char straight_quotes[] = "Put text in straight single quotes ('...') and names in backticks (`...`).";

static const struct {
    int32_t first, last;
    const char *name, *hint;
} lookalikes[] = {
    {'"', '"', "double quote", straight_quotes},
    {'#', '#', "character", "A comment starts with --."},
    {0xb4, 0xb4, "acute accent", straight_quotes},
    {0x2018, 0x201f, "curly quote", straight_quotes},
    {0x2010, 0x2015, "dash", "Replace it with the plain hyphen -."},
    {0x2212, 0x2212, "minus sign", "Replace it with the plain hyphen -."},
    {0x3001, 0x3001, "ideographic comma", "Replace it with the plain ,"},
    {0x3002, 0x3002, "ideographic full stop", "Replace it with the plain ."},
};

static weir_status reject_byte(weir_bytes text, size_t offset, weir_sql_pos pos, weir_error *err) {
    uint8_t byte = text.data[offset];
    if (byte == 0 || (offset == 0 && byte >= 0xfe))
        return sql_reject(err, pos, "The file may be UTF-16. Save it as UTF-8.", "unexpected byte 0x%02X", byte);
    return sql_reject(err, pos, "Save the file as UTF-8.", "byte 0x%02X is not valid UTF-8", byte);
}

weir_status character_reject(weir_bytes text, size_t offset, weir_sql_pos pos, weir_error *err) {
    size_t size;
    int32_t character = character_at(text, offset, &size);
    if (character < 0) return reject_byte(text, offset, pos, err);
    utf8proc_category_t category = utf8proc_category(character);
    if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF)
        return sql_reject(err, pos, "Remove it.", "unexpected invisible character U+%04X", (unsigned)character);

    const char *name = "character", *hint = "Remove it, or put the name that holds it in backticks.";
    for (size_t i = 0; i < WEIR_COUNT(lookalikes); i++) {
        if (character < lookalikes[i].first || character > lookalikes[i].last) continue;
        name = lookalikes[i].name;
        hint = lookalikes[i].hint;
    }
    int32_t plain = character - FULL_WIDTH_SHIFT;
    bool full_width = plain >= '!' && plain <= '~';
    weir_error_set(err, pos, "unexpected %s %.*s (U+%04X)", full_width ? "full-width character" : name, (int)size,
                   (const char *)text.data + offset, (unsigned)character);
    if (full_width)
        weir_hint(err, "Replace it with the plain %c", plain);
    else
        weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}
