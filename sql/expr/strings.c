/* Functions of a text as a whole. */
#include "common/scalar_text.h"
#include "sql/expr/kernels.h"

#include <ctype.h>
#include <utf8proc.h>

#include "weir/text.h"

#define CAPITAL_I_WITH_DOT 0x130
#define COMBINING_DOT_ABOVE 0x307
#define CAPITAL_SIGMA 0x3a3
#define FINAL_SIGMA 0x3c2
#define CAPITAL_SHARP_S 0x1e9e

enum { LETTERS_LOWER, LETTERS_UPPER };
enum { CLASS_DIGITS, CLASS_LETTERS, CLASS_NUMBER };

static bool joined_resolve(const function *f, signature *s) {
    (void)f;
    int64_t length = (int64_t)s->args[0].precision + s->args[1].precision;
    if (length >= WEIR_MAX_LENGTH) return true;
    s->result.precision = (int32_t)length;
    if (s->args[0].id == WEIR_CHAR && s->args[1].id == WEIR_CHAR) s->result.id = WEIR_CHAR;
    return true;
}

KERNEL(concat) {
    size_t size = 0;
    for (uint32_t a = 0; a < c->arg_count; a++) size += vector_bytes(&c->args[a], i).size;
    if (!call_has_room(c, size)) return call_reject_size(c, i);
    uint8_t *room = weir_column_begin_bytes(c->out, size);
    for (uint32_t a = 0; a < c->arg_count; a++) {
        weir_bytes part = vector_bytes(&c->args[a], i);
        if (part.size) room = mempcpy(room, part.data, part.size);
    }
    weir_column_end_bytes(c->out, size);
    return WEIR_OK;
}

KERNEL(concat_with) {
    weir_bytes separator = ARG(0);
    if (!separator.data) return give_null(c);
    weir_buffer *out = call_scratch(c);
    for (uint32_t a = 1, parts = 0; a < c->arg_count && call_has_room(c, out->size); a++) {
        if (!ARG(a).data) continue;
        if (parts++) weir_buffer_append(out, separator.data, separator.size);
        weir_buffer_append(out, ARG(a).data, ARG(a).size);
    }
    return give_scratch(c, i);
}

KERNEL(length) {
    return give_int(c, (int64_t)weir_utf8_length(ARG(0)));
}

static void append_character(weir_buffer *out, int32_t character) {
    out->size += (size_t)utf8proc_encode_char(character, weir_buffer_reserve(out, 4));
}

static size_t read_character(weir_bytes text, size_t at, int32_t *character) {
    utf8proc_ssize_t size = utf8proc_iterate(text.data + at, (utf8proc_ssize_t)(text.size - at), character);
    return size > 0 ? (size_t)size : 1;
}

static bool is_cased(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL || category == UTF8PROC_CATEGORY_LT;
}

/* Some letters, such as the sharp s and ligatures, have several capitals. utf8proc maps case one to one, but its case
 * folding expands those same letters. */
static void append_upper(weir_buffer *out, int32_t character) {
    int32_t folded[4];
    utf8proc_ssize_t count = utf8proc_decompose_char(character, folded, WEIR_COUNT(folded), UTF8PROC_CASEFOLD, NULL);
    if (count < 2 || count > (utf8proc_ssize_t)WEIR_COUNT(folded) || character == CAPITAL_I_WITH_DOT ||
        character == CAPITAL_SHARP_S) {
        append_character(out, utf8proc_toupper(character));
        return;
    }
    for (utf8proc_ssize_t i = 0; i < count; i++) append_character(out, utf8proc_toupper(folded[i]));
}

static void append_lower(weir_buffer *out, int32_t previous, int32_t character, int32_t next) {
    bool ends_word = character == CAPITAL_SIGMA && is_cased(previous) && !is_cased(next);
    append_character(out, ends_word ? FINAL_SIGMA : utf8proc_tolower(character));
    if (character == CAPITAL_I_WITH_DOT) append_character(out, COMBINING_DOT_ABOVE);
}

static void change_case(weir_buffer *out, weir_bytes text, bool upper) {
    uint8_t first_changed = upper ? 'a' : 'A';
    int32_t previous = 0, character = 0;
    for (size_t at = 0; at < text.size; previous = character) {
        character = text.data[at];
        if (character < 0x80) {
            bool changes = character >= first_changed && character < first_changed + 26;
            weir_buffer_append_byte(out, (uint8_t)(changes ? character ^ 0x20 : character));
            at++;
            continue;
        }
        at += read_character(text, at, &character);
        int32_t next = 0;
        if (character == CAPITAL_SIGMA && at < text.size) read_character(text, at, &next);
        if (upper)
            append_upper(out, character);
        else
            append_lower(out, previous, character, next);
    }
}

KERNEL(letter_case) {
    change_case(call_scratch(c), ARG(0), c->variant == LETTERS_UPPER);
    return give_scratch(c, i);
}

KERNEL(initial_capitals) {
    weir_bytes text = ARG(0);
    weir_buffer *out = call_scratch(c);
    for (size_t at = 0; at < text.size; at++)
        weir_buffer_append_byte(
            out, (uint8_t)(at && isalnum(text.data[at - 1]) ? tolower(text.data[at]) : toupper(text.data[at])));
    return give_scratch(c, i);
}

KERNEL(reversed) {
    weir_bytes text = ARG(0);
    uint8_t *end = weir_buffer_reserve(call_scratch(c), text.size) + text.size;
    for (size_t at = 0, size; at < text.size; at += size) {
        size = read_character(text, at, &(int32_t){0});
        memcpy(end - at - size, text.data + at, size);
    }
    c->scratch->size = text.size;
    return give_scratch(c, i);
}

KERNEL(repeated) {
    weir_bytes text = ARG(0);
    size_t times = text.size ? (size_t)WEIR_MAX(WEIR_MIN(ARG_INT(1), INT32_MAX), 0) : 0;
    if (!call_has_room(c, times * text.size)) return call_reject_size(c, i);
    for (weir_buffer *out = call_scratch(c); times; times--) weir_buffer_append(out, text.data, text.size);
    return give_scratch(c, i);
}

/* The variant says whether the padding goes in front. */
KERNEL(padded) {
    weir_bytes text = ARG(0), filler = ARG(2);
    if (ARG_INT(1) < 0 || !filler.size) return give_null(c);
    size_t wanted = (size_t)ARG_INT(1), present = weir_utf8_length(text), filler_length = weir_utf8_length(filler);
    if (wanted <= present) return give(c, i, (weir_bytes){text.data, weir_utf8_prefix_size(text, wanted)});
    if (!call_has_room(c, wanted)) return call_reject_size(c, i);
    weir_buffer *out = call_scratch(c);
    if (!c->variant) weir_buffer_append(out, text.data, text.size);
    for (; wanted - present >= filler_length; present += filler_length)
        weir_buffer_append(out, filler.data, filler.size);
    weir_buffer_append(out, filler.data, weir_utf8_prefix_size(filler, wanted - present));
    if (c->variant) weir_buffer_append(out, text.data, text.size);
    return give_scratch(c, i);
}

KERNEL(first_byte) {
    return give_int(c, ARG(0).size ? (int8_t)*ARG(0).data : 0);
}

KERNEL(from_code) {
    weir_buffer *out = call_scratch(c);
    if (ARG_INT(0) >= 0) append_character(out, (int32_t)(ARG_INT(0) & 0xff));
    return give_scratch(c, i);
}

static bool is_of_class(int32_t code, int class) {
    utf8proc_category_t category = utf8proc_category(code);
    if (class == CLASS_DIGITS) return category == UTF8PROC_CATEGORY_ND;
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

KERNEL(classified) {
    weir_bytes text = ARG(0);
    if (!text.size) return give_int(c, false);
    if (c->variant == CLASS_NUMBER)
        return give_int(c, scalar_parse_real(scalar_trim(text), false, c->scratch, &(double){0}));
    for (size_t at = 0; at < text.size;) {
        int32_t code;
        at += read_character(text, at, &code);
        if (!is_of_class(code, c->variant)) return give_int(c, false);
    }
    return give_int(c, true);
}

KERNEL(classified_number) {
    return give_int(c, c->variant == CLASS_NUMBER || (c->variant == CLASS_DIGITS && ARG_INT(0) >= 0));
}

/* Java's, over UTF-16. */
KERNEL(hash_code) {
    weir_bytes text = ARG(0);
    uint32_t hash = 0;
    for (size_t at = 0; at < text.size;) {
        int32_t code;
        at += read_character(text, at, &code);
        if (code > 0xffff) hash = hash * 31 + 0xd7c0 + (uint32_t)(code >> 10);
        hash = hash * 31 + (uint32_t)(code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
    }
    return give_int(c, hash >> 31 ? 0 - hash : hash);
}

KERNEL(hash_code_of_integer) {
    uint64_t bits = (uint64_t)ARG_INT(0);
    return give_int(c, (uint32_t)(c->args[0].type.id == WEIR_BIGINT ? bits ^ bits >> 32 : bits));
}

#define CLASSIFIER(title, class, number, sentence)                                                    \
    {title,                                                                                           \
     .usage = title "(text)",                                                                         \
     .doc = (sentence),                                                                               \
     .takes = "T",                                                                                    \
     GIVES(WEIR_BOOLEAN),                                                                             \
     .style = FUNCTION_SEES_NULLS,                                                                    \
     .variant = (class),                                                                              \
     .kernel = classified},                                                                           \
    {                                                                                                 \
        title, .usage = title "(number)", .takes = (number), GIVES(WEIR_BOOLEAN), .variant = (class), \
               .kernel = classified_number                                                            \
    }

const function string_functions[] = {
    {"||", .usage = "text || text", .doc = "Both, joined.", .takes = "TT", GIVES_STRING, .resolve = joined_resolve,
     .kernel = concat},
    {"CONCAT", .usage = "CONCAT(text, ...)", .doc = "All, joined. NULL if any is.", .takes = "T*", GIVES_STRING,
     .kernel = concat},
    {"CONCAT_WS", .usage = "CONCAT_WS(separator, text, ...)",
     .doc = "Those that are not NULL, with the separator between them.", .takes = "T*", GIVES_STRING,
     .style = FUNCTION_SEES_NULLS, .kernel = concat_with},
    {"CHAR_LENGTH", "CHARACTER_LENGTH", "CHAR_LENGTH(text)", "The number of characters.", .takes = "T", GIVES(WEIR_INT),
     .kernel = length},
    {"UPPER", .usage = "UPPER(text)", .doc = "In capitals.", .takes = "T", .variant = LETTERS_UPPER,
     .resolve = as_first_resolve, .kernel = letter_case},
    {"LOWER", .usage = "LOWER(text)", .doc = "In small letters.", .takes = "T", .variant = LETTERS_LOWER,
     .resolve = as_first_resolve, .kernel = letter_case},
    {"INITCAP", .usage = "INITCAP(text)",
     .doc = "With a capital, and only one, in each run of ASCII letters and digits.", .takes = "T",
     .resolve = as_first_resolve, .kernel = initial_capitals},
    {"REVERSE", .usage = "REVERSE(text)", .doc = "Backwards.", .takes = "T", GIVES_STRING, .kernel = reversed},
    {"REPEAT", .usage = "REPEAT(text, times)", .doc = "So many copies.", .takes = "TI", GIVES_STRING,
     .kernel = repeated},
    {"LPAD", .usage = "LPAD(text, length, filler)", .doc = "Filled up in front, or cut, to this length.",
     .takes = "TIT", GIVES_STRING, .variant = true, .kernel = padded},
    {"RPAD", .usage = "RPAD(text, length, filler)", .doc = "The same, filled up behind.", .takes = "TIT", GIVES_STRING,
     .kernel = padded},
    {"ASCII", .usage = "ASCII(text)", .doc = "Its first byte, from -128 to 127; 0 for none.", .takes = "T",
     GIVES(WEIR_INT), .kernel = first_byte},
    {"CHR", .usage = "CHR(integer)", .doc = "The character with this code, modulo 256.", .takes = "I", GIVES_STRING,
     .kernel = from_code},
    CLASSIFIER("IS_DIGIT", CLASS_DIGITS, "I", "Whether it is all digits. FALSE for NULL and for none."),
    CLASSIFIER("IS_ALPHA", CLASS_LETTERS, "N", "Whether it is all letters."),
    CLASSIFIER("IS_DECIMAL", CLASS_NUMBER, "N", "Whether it reads as a number."),
    {"HASH_CODE", .usage = "HASH_CODE(text or integer)", .doc = "Java's hash code; for text, without its sign.",
     .takes = "T", GIVES(WEIR_INT), .kernel = hash_code},
    {"HASH_CODE", .usage = "HASH_CODE(integer)", .takes = "I", GIVES(WEIR_INT), .kernel = hash_code_of_integer},
    {0},
};
