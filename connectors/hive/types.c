#include "connectors/hive/types.h"

#include <ctype.h>
#include <strings.h>

#include "weir/types.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define MAX_CHAR 255
#define MAX_VARCHAR 65535

/* Where a word stands twice, the first row counts. */
static const struct {
    const char *hive, *flink;
} plain_types[] = {
    {"boolean", "BOOLEAN"},
    {"tinyint", "TINYINT"},
    {"smallint", "SMALLINT"},
    {"int", "INT"},
    {"integer", "INT"},
    {"bigint", "BIGINT"},
    {"float", "FLOAT"},
    {"double", "DOUBLE"},
    {"date", "DATE"},
    {"string", "VARCHAR(2147483647)"},
    {"binary", "VARBINARY(2147483647)"},
    {"timestamp", "TIMESTAMP(9)"},
};

typedef struct {
    const char *at;
    bool to_hive;
    weir_buffer out;
} translator;

bool hive_is_plain_name(const char *name) {
    return *name && !name[strspn(name, NAME_CHARACTERS)];
}

static bool take(translator *t, const char *token) {
    size_t size = strlen(token);
    t->at += strspn(t->at, " ");
    if (strncasecmp(t->at, token, size) != 0) return false;
    if (isalnum((uint8_t)token[size - 1]) && isalnum((uint8_t)t->at[size])) return false;
    t->at += size;
    return true;
}

static bool put(translator *t, const char *hive, const char *flink) {
    weir_buffer_append_text(&t->out, t->to_hive ? hive : flink);
    return true;
}

static bool swap(translator *t, const char *hive, const char *flink) {
    return take(t, t->to_hive ? flink : hive) && put(t, hive, flink);
}

static bool take_number(translator *t, long *out) {
    char *end;
    *out = strtol(t->at, &end, 10);
    bool is_there = end > t->at;
    t->at = end;
    return is_there;
}

static bool pass_length(translator *t, long most) {
    long length;
    if (!take(t, "(") || !take_number(t, &length) || !take(t, ")")) return false;
    weir_buffer_printf(&t->out, "(%ld)", length);
    return length >= 1 && length <= most;
}

static bool pass_digits(translator *t) {
    long precision = 10, scale = 0;
    if (take(t, "(") && !(take_number(t, &precision) && (!take(t, ",") || take_number(t, &scale)) && take(t, ")")))
        return false;
    weir_buffer_printf(&t->out, "(%ld,%s%ld)", precision, t->to_hive ? "" : " ", scale);
    return precision >= 1 && precision <= WEIR_MAX_PRECISION && scale >= 0 && scale <= precision;
}

static bool pass_field_name(translator *t) {
    bool is_quoted = take(t, "`");
    size_t size = t->to_hive ? strspn(t->at, NAME_CHARACTERS) : strcspn(t->at, is_quoted ? "`" : "`:,<>");
    weir_buffer_printf(&t->out, t->to_hive ? "%.*s:" : "`%.*s` ", (int)size, t->at);
    t->at += size;
    if (is_quoted && *t->at != '`') return false;
    t->at += is_quoted;
    return size && (t->to_hive || take(t, ":"));
}

static bool pass_type(translator *t, int depth);

static bool pass_fields(translator *t, int depth) {
    do {
        if (!pass_field_name(t) || !pass_type(t, depth)) return false;
    } while (take(t, ",") && put(t, ",", ", "));
    return true;
}

static bool pass_base(translator *t, int depth) {
    for (size_t i = 0; i < WEIR_COUNT(plain_types); i++)
        if (swap(t, plain_types[i].hive, plain_types[i].flink)) return true;
    if (swap(t, "timestamp", "TIMESTAMP")) return take(t, "(") && take_number(t, &(long){0}) && take(t, ")");
    if (swap(t, "char", "CHAR")) return pass_length(t, MAX_CHAR);
    if (swap(t, "varchar", "VARCHAR")) return pass_length(t, MAX_VARCHAR);
    if (swap(t, "decimal", "DECIMAL")) return pass_digits(t);
    if (swap(t, "array<", "ARRAY<")) return pass_type(t, depth) && swap(t, ">", ">");
    if (swap(t, "struct<", "ROW<")) return pass_fields(t, depth) && swap(t, ">", ">");
    return swap(t, "map<", "MAP<") && pass_type(t, depth) && take(t, ",") && put(t, ",", ", ") && pass_type(t, depth) &&
           swap(t, ">", ">");
}

static bool pass_type(translator *t, int depth) {
    if (depth > WEIR_MAX_TYPE_DEPTH || !pass_base(t, depth + 1)) return false;
    if (t->to_hive) take(t, "NOT NULL");
    return true;
}

static const char *translate(arena *memory, const char *text, bool to_hive) {
    translator t = {.at = text, .to_hive = to_hive};
    bool is_whole = pass_type(&t, 0) && !t.at[strspn(t.at, " ")];
    const char *result = arena_take(memory, &t.out);
    return is_whole ? result : NULL;
}

const char *hive_type_to_flink(arena *memory, const char *text) {
    return translate(memory, text, false);
}

const char *hive_type_from_flink(arena *memory, const char *text) {
    return translate(memory, text, true);
}
