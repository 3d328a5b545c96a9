#include "connectors/filesystem/constants.h"

#include <ctype.h>

#include "connectors/formats/scalars.h"
#include "weir/text.h"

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

/* The value in the last folder that is called name=value, or NULL. */
static const char *folder_value(arena *memory, const char *path, const char *name) {
    const char *found = NULL;
    for (char *rest = arena_strdup(memory, path), *folder; (folder = strsep(&rest, "/")) && rest;) {
        char *key = strsep(&folder, "=");
        if (folder && strcmp(unescape(key), name) == 0) found = unescape(folder);
    }
    return found;
}

static bool read_partition(const weir_table *table, const weir_field *field, const char *text, format_codec *d,
                           weir_bytes *out) {
    if (!text) return format_fail(d, "none of its folders is called %s=...", field->name);
    if (strcmp(text, weir_option_text(&table->options, "partition.default-name")) == 0)
        return format_check_null(d, field->type) || format_blame(d, field->name);
    if (!format_read_scalar(d, weir_bytes_of(text), field->type, ' ', &d->value)) return format_blame(d, field->name);
    *out = weir_buffer_value(&d->value);
    return true;
}

static weir_bytes read_metadata(const weir_field *field, const char *path, const struct stat *facts, weir_buffer *out) {
    int64_t size = facts->st_size;
    weir_timestamp changed = {facts->st_mtim.tv_sec,
                              weir_nanos_truncate(facts->st_mtim.tv_nsec, WEIR_MIN(field->type.precision, 3))};
    if (weir_type_is_text(field->type))
        return weir_bytes_of(strcmp(field->metadata, "file.path") == 0 ? path : strrchr(path, '/') + 1);
    weir_bytes value = field->type.id == WEIR_BIGINT ? WEIR_VALUE_OF(size) : WEIR_VALUE_OF(changed);
    weir_buffer_append(out, value.data, value.size);
    return weir_buffer_view(out);
}

bool file_constants(const weir_table *table, const char *path, const struct stat *facts, format_codec *d, arena *memory,
                    file_constant **out, uint32_t *count) {
    *out = NULL;
    *count = 0;
    for (uint32_t i = 0; i < table->rows.count; i++) {
        const weir_field *field = &table->schema.fields[table->projection.columns[i]];
        if (!field->metadata && !filesystem_is_partition(table, table->projection.columns[i])) continue;
        weir_bytes value = WEIR_NO_VALUE;
        d->value.size = 0;
        if (field->metadata)
            value = read_metadata(field, path, facts, &d->value);
        else if (!read_partition(table, field, folder_value(memory, path, field->name), d, &value))
            return false;
        if (weir_type_is_text(field->type) && !weir_utf8_is_valid(value))
            return format_fail(d, "its path is not UTF-8");
        if (value.data) value.data = arena_copy(memory, value.data, value.size);
        *ARENA_PUSH(memory, *out, *count) = (file_constant){i, value};
    }
    return true;
}
