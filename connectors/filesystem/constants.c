/* The columns that have one value throughout a file. */
#include "connectors/filesystem/partition.h"
#include "connectors/filesystem/source.h"
#include "connectors/formats/scalars.h"

static bool read_partition(open_file *f, const weir_field *field, const char *text, weir_bytes *out) {
    format_codec *c = f->codec;
    if (!text) return format_fail(c, "none of its folders is called %s=...", field->name);
    if (strcmp(text, f->table->default_name) == 0)
        return format_check_null(c, field->type) || format_blame(c, field->name);
    if (!format_read_scalar(c, weir_bytes_of(text), field->type, strchr(text, 'T') ? 'T' : ' ', &c->value))
        return format_blame(c, field->name);
    *out = weir_buffer_value(&c->value);
    return true;
}

static weir_bytes read_metadata(const open_file *f, const weir_field *field, weir_buffer *out) {
    if (weir_type_is_text(field->type))
        return weir_bytes_of(strcmp(field->metadata, "file.path") == 0 ? files_bare_path(f->location)
                                                                       : strrchr(f->location, '/') + 1);
    weir_timestamp changed = format_instant(f->facts.modified_ms, field->type, f->table->context->zone);
    weir_bytes value = field->type.id == WEIR_BIGINT ? WEIR_VALUE_OF(f->facts.size) : WEIR_VALUE_OF(changed);
    weir_buffer_append(out, value.data, value.size);
    return weir_buffer_view(out);
}

bool file_find_constants(open_file *f) {
    const weir_table *table = f->table->table;
    const char *folders = f->table->registry
                              ? f->split.partition
                              : arena_copy(&f->memory, f->location, (size_t)(strrchr(f->location, '/') - f->location));
    const char **values = partition_split(f->table, &f->memory, folders);
    for (uint32_t i = 0; i < table->rows.count; i++) {
        const weir_field *field = &table->schema.fields[table->projection.columns[i]];
        int key = partition_index(table, table->projection.columns[i]);
        if (!field->metadata && key < 0) continue;
        weir_bytes value = WEIR_NO_VALUE;
        f->codec->value.size = 0;
        if (field->metadata)
            value = read_metadata(f, field, &f->codec->value);
        else if (!read_partition(f, field, values[key], &value))
            return false;
        if (weir_type_is_text(field->type) && !weir_utf8_is_valid(value))
            return format_fail(f->codec, "its path is not UTF-8");
        if (value.data) value.data = arena_copy(&f->memory, value.data, value.size);
        *ARENA_PUSH(&f->memory, f->constants, f->constant_count) = (file_constant){i, value};
    }
    return true;
}

void file_add_constants(const open_file *f, weir_batch *rows) {
    for (uint32_t i = 0; i < f->constant_count; i++)
        for (weir_column *column = &rows->columns[f->constants[i].column]; column->length < weir_batch_rows(rows);)
            weir_column_append_value(column, f->constants[i].value);
}
