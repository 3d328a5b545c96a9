#include "connectors/filesystem/partition.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "connectors/formats/scalars.h"

int partition_index(const weir_table *table, uint32_t column) {
    for (uint32_t i = 0; i < table->partition_key.count; i++)
        if (table->partition_key.columns[i] == column) return (int)i;
    return -1;
}

/* As Hive does. */
static void escape(weir_buffer *out, weir_bytes text) {
    for (const uint8_t *at = text.data; at < text.data + text.size; at++)
        if (*at < ' ' || strchr("\x7f\"#%'*/:=?\\{[]^", *at))
            weir_buffer_printf(out, "%%%02X", *at);
        else
            weir_buffer_append_byte(out, *at);
}

static void append_folder(const file_table *t, weir_buffer *out, const char *key, weir_bytes value) {
    weir_buffer_append_byte(out, '/');
    /* Hive's names are in small letters, however the script has declared them. */
    for (const uint8_t *at = (const uint8_t *)key; *at; at++)
        escape(out, (weir_bytes){t->registry ? &(uint8_t){(uint8_t)tolower(*at)} : at, 1});
    weir_buffer_append_byte(out, '=');
    escape(out, value);
}

weir_status partition_format(const file_table *t, const weir_bytes *values, weir_buffer *out, weir_error *err) {
    weir_buffer spelled = {0};
    const char *fault = NULL;
    for (uint32_t i = 0; i < t->table->partition_key.count && !fault; i++) {
        const weir_field *key = partition_field(t->table, i);
        weir_bytes text = values[i];
        if (text.data && !weir_type_is_text(key->type)) {
            spelled.size = 0;
            format_write_scalar(&spelled, key->type, text, t->registry ? ' ' : 'T', DECIMALS_SHORT);
            text = weir_buffer_view(&spelled);
        }
        size_t start = out->size;
        append_folder(t, out, key->name, text.size ? text : weir_bytes_of(t->default_name));
        if (text.data && memchr(text.data, 0, text.size)) fault = "holds the character U+0000";
        if (out->size - start - 1 > NAME_MAX) fault = "is too long for the name of a folder";
        if (text.data && weir_bytes_equal(text, weir_bytes_of(t->default_name))) fault = "would read as NULL";
        if (!fault) continue;
        weir_error_set(err, (weir_sql_pos){0}, "the value of partition column \"%s\" %s", key->name, fault);
        weir_hint(err, "Change the value in the query, or partition by another column.");
    }
    weir_buffer_free(&spelled);
    return fault ? WEIR_INVALID : WEIR_OK;
}

const char *partition_join(const file_table *t, arena *memory, const char *const *values) {
    weir_buffer path = {0};
    for (uint32_t i = 0; i < t->table->partition_key.count; i++)
        append_folder(t, &path, partition_field(t->table, i)->name, weir_bytes_of(values[i]));
    return arena_take(memory, &path);
}

/* In place. Unlike in a URL, a + and a % without two digits stand for themselves. */
static char *unescape(char *name) {
    char *to = name;
    for (const char *from = name; *from; to++) {
        bool is_escape = *from == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2]);
        *to = is_escape ? (char)strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from;
        from += is_escape ? 3 : 1;
    }
    *to = 0;
    return name;
}

const char **partition_split(const file_table *t, arena *memory, const char *folders) {
    const char **values = arena_alloc(memory, t->table->partition_key.count, sizeof *values);
    for (char *rest = arena_strdup(memory, folders), *folder; (folder = strsep(&rest, "/"));) {
        const char *key = unescape(strsep(&folder, "="));
        if (folder) unescape(folder);
        int found = -1;
        for (uint32_t i = 0; folder && i < t->table->partition_key.count; i++) {
            const char *name = partition_field(t->table, i)->name;
            if (found < 0 ? strcasecmp(key, name) == 0 : strcmp(key, name) == 0) found = (int)i;
        }
        if (found >= 0) values[found] = folder;
    }
    return values;
}

/* False if the order is not known here. */
static bool compare(weir_type type, const char *text, weir_bytes other, int *order) {
    char digits[32] = "";
    int64_t numbers[2];
    int32_t days[2];
    if (other.size && other.size < sizeof digits) memcpy(digits, other.data, other.size);
    if (type.id == WEIR_VARCHAR)
        *order = weir_bytes_compare(weir_bytes_of(text), other);
    else if (weir_type_is_integer(type) && weir_parse_int(text, numbers) && weir_parse_int(digits, numbers + 1))
        *order = (numbers[0] > numbers[1]) - (numbers[0] < numbers[1]);
    else if (type.id == WEIR_DATE && weir_date_parse(weir_bytes_of(text), days) && weir_date_parse(other, days + 1))
        *order = days[0] - days[1];
    else
        return false;
    return true;
}

static bool may_compare(const weir_filter *f, weir_type type, const char *text) {
    for (uint32_t i = 0; i < f->count; i++) {
        int order;
        if (!compare(type, text, f->values[i], &order)) return true;
        switch (f->kind) {
        case WEIR_FILTER_IN:
        case WEIR_FILTER_NOT_IN:
            if (order) continue;
            return f->kind == WEIR_FILTER_IN;
        case WEIR_FILTER_LESS: return order < 0;
        case WEIR_FILTER_AT_MOST: return order <= 0;
        case WEIR_FILTER_GREATER: return order > 0;
        case WEIR_FILTER_AT_LEAST: return order >= 0;
        default: return true;
        }
    }
    return f->kind != WEIR_FILTER_IN;
}

static bool may_pass(const file_table *t, const weir_filter *f, const char *const *values) {
    if (f->kind == WEIR_FILTER_AND || f->kind == WEIR_FILTER_OR) {
        bool decisive = f->kind == WEIR_FILTER_OR;
        for (uint32_t i = 0; i < f->count; i++)
            if (may_pass(t, f->parts[i], values) == decisive) return decisive;
        return !decisive;
    }
    int key = f->kind < WEIR_FILTER_KINDS ? partition_index(t->table, t->table->projection.columns[f->column]) : -1;
    if (key < 0 || !values[key]) return true;
    bool is_null = strcmp(values[key], t->default_name) == 0;
    if (is_null || f->kind == WEIR_FILTER_IS_NULL) return is_null && f->kind == WEIR_FILTER_IS_NULL;
    return f->kind == WEIR_FILTER_IS_NOT_NULL ||
           may_compare(f, partition_field(t->table, (uint32_t)key)->type, values[key]);
}

bool file_partition_may_match(const file_table *t, const char *const *values) {
    return !t->table->filter || may_pass(t, t->table->filter, values);
}
