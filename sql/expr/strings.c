/* Functions of text. */
#include "sql/expr/kernels.h"

#include <utf8proc.h>

#include "weir/text.h"

#define CAPITAL_I_WITH_DOT 0x130
#define COMBINING_DOT_ABOVE 0x307
#define CAPITAL_SIGMA 0x3a3
#define FINAL_SIGMA 0x3c2
#define CAPITAL_SHARP_S 0x1e9e

bool signature_wants_text(signature *s) {
    for (weir_type *arg = s->args; arg < s->args + s->count; arg++) {
        if (arg->id == WEIR_NULL) *arg = TYPE_STRING;
        if (!weir_type_is_text(*arg)) return false;
    }
    return true;
}

bool concat_resolve(const function *f, signature *s) {
    if (!signature_wants_text(s)) return false;
    s->result = TYPE_STRING;
    if (f->variant == CONCAT_FUNCTION) return true;
    int64_t length = (int64_t)s->args[0].precision + s->args[1].precision;
    if (length >= WEIR_MAX_LENGTH) return true;
    s->result.precision = (int32_t)length;
    if (s->args[0].id == WEIR_CHAR && s->args[1].id == WEIR_CHAR) s->result.id = WEIR_CHAR;
    return true;
}

weir_status concat_kernel(call *c) {
    for (uint32_t i = 0; i < c->count; i++) {
        size_t size = 0;
        for (uint32_t a = 0; a < c->arg_count; a++) size += vector_bytes(&c->args[a], i).size;
        if (!call_has_room(c, size)) {
            WEIR_TRY(call_reject_size(c, i));
            continue;
        }
        uint8_t *room = weir_column_begin_bytes(c->out, size);
        for (uint32_t a = 0; a < c->arg_count; a++) {
            weir_bytes part = vector_bytes(&c->args[a], i);
            if (part.size) room = mempcpy(room, part.data, part.size);
        }
        weir_column_end_bytes(c->out, size);
    }
    return WEIR_OK;
}

bool length_resolve(const function *f, signature *s) {
    (void)f;
    s->result = TYPE_OF(WEIR_INT);
    return signature_wants_text(s);
}

weir_status length_kernel(call *c) {
    for (uint32_t i = 0; i < c->count; i++)
        weir_column_append_int(c->out, (int64_t)weir_utf8_length(vector_bytes(&c->args[0], i)));
    return WEIR_OK;
}

bool letter_case_resolve(const function *f, signature *s) {
    (void)f;
    if (!signature_wants_text(s)) return false;
    s->result = s->args[0];
    return true;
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

weir_status letter_case_kernel(call *c) {
    for (uint32_t i = 0; i < c->count; i++) {
        c->scratch->size = 0;
        change_case(c->scratch, vector_bytes(&c->args[0], i), c->variant == LETTERS_UPPER);
        if (call_has_room(c, c->scratch->size))
            weir_column_append_bytes(c->out, c->scratch->data, c->scratch->size);
        else
            WEIR_TRY(call_reject_size(c, i));
    }
    return WEIR_OK;
}
