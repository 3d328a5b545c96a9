#include "connectors/mysql/binding.h"

#include "common/suggest.h"

enum { MAX_SHOWN_BYTES = 80 };

static weir_status fail_missing(const mysql_table *table, const char *name, weir_sql_pos pos, weir_error *err) {
    suggestion nearest = {.wanted = name};
    for (uint32_t i = 0; i < table->column_count; i++) suggest_offer(&nearest, table->columns[i].name);
    weir_error_set(err, pos, "table %s has no column \"%s\"", table->sql, name);
    if (nearest.best)
        weir_hint(err, "Did you mean \"%s\"?", nearest.best);
    else
        weir_hint(err, "Remove the column from the declaration, or add it at the source and start the job anew.");
    return WEIR_INVALID;
}

static weir_status fail_type(const mysql_table *table, const mysql_conversion *conversion, weir_sql_pos pos,
                             weir_error *err) {
    weir_error_set(err, pos, "cannot read column \"%s\" of table %s as %s: its type is %s", conversion->from->name,
                   table->sql, weir_type_name(conversion->to).text, conversion->from->type);
    weir_hint(err, "%s",
              conversion->from->kind == MYSQL_KIND_OTHER
                  ? "That type is not supported. Leave the column out of the declaration."
                  : "Declare it with the matching type, or as STRING.");
    return WEIR_INVALID;
}

static weir_status bind_charset(mysql_binding *binding, mysql_conversion *conversion, mysql_client *client,
                                weir_error *err) {
    const mysql_column *column = conversion->from;
    if (column->kind != MYSQL_KIND_TEXT || mysql_charset_is_utf8(column->charset)) return WEIR_OK;
    for (const mysql_conversion *earlier = binding->conversions; earlier < conversion; earlier++)
        if (earlier->charset && strcmp(earlier->from->charset, column->charset) == 0)
            conversion->charset = earlier->charset;
    if (conversion->charset) return WEIR_OK;
    WEIR_TRY(mysql_client_connect(client, err));
    WEIR_TRY(mysql_charset_load(client, column->charset, &binding->memory, &conversion->charset, err));
    if (conversion->charset) return WEIR_OK;
    weir_error_set(err, client->context->table->pos,
                   "cannot read column \"%s\" of table %s: the character set %s is not supported", column->name,
                   binding->table->sql, column->charset);
    weir_hint(err, "Convert the column to utf8mb4 at the source, or leave it out of the declaration.");
    return WEIR_INVALID;
}

static weir_status bind_field(mysql_binding *binding, uint32_t index, mysql_client *client, const weir_zone *zone,
                              weir_error *err) {
    const weir_field *field = &binding->schema.fields[index];
    weir_sql_pos pos = client->context->table->pos;
    int32_t source = mysql_table_find(binding->table, field->name);
    if (source < 0) return fail_missing(binding->table, field->name, pos, err);
    const mysql_column *column = &binding->table->columns[source];
    mysql_conversion *conversion = &binding->conversions[index];
    binding->sources[index] = (uint32_t)source;
    *conversion = (mysql_conversion){.from = column,
                                     .to = field->type,
                                     .zone = zone,
                                     .scratch = &binding->scratch,
                                     .append = mysql_convert_choose(column, field->type)};
    if (!conversion->append) return fail_type(binding->table, conversion, pos, err);
    return bind_charset(binding, conversion, client, err);
}

static weir_key list_needed(mysql_binding *binding) {
    const mysql_table *table = binding->table;
    bool *needed = arena_alloc(&binding->memory, table->column_count, sizeof *needed);
    for (uint32_t i = 0; i < binding->schema.count; i++) needed[binding->sources[i]] = true;
    for (uint32_t i = 0; i < table->key_count; i++) needed[table->key[i].column] = true;
    uint32_t *columns = NULL, count = 0;
    for (uint32_t i = 0; i < table->column_count; i++)
        if (needed[i]) *ARENA_PUSH(&binding->memory, columns, count) = i;
    return (weir_key){columns, count};
}

weir_status mysql_binding_open(mysql_binding *binding, mysql_client *client, const mysql_table *table,
                               weir_schema schema, const weir_zone *zone, weir_error *err) {
    *binding = (mysql_binding){.table = table, .schema = schema};
    binding->conversions = arena_alloc(&binding->memory, schema.count, sizeof *binding->conversions);
    binding->sources = arena_alloc(&binding->memory, schema.count, sizeof *binding->sources);
    for (uint32_t i = 0; i < schema.count; i++) WEIR_TRY(bind_field(binding, i, client, zone, err));
    binding->needed = list_needed(binding);
    return WEIR_OK;
}

void mysql_binding_close(mysql_binding *binding) {
    arena_release(&binding->memory);
    weir_buffer_free(&binding->scratch);
}

static void show_value(weir_buffer *out, const mysql_column *column, mysql_value value) {
    if (value.null) {
        weir_buffer_append_text(out, "NULL");
        return;
    }
    bool cut = mysql_kind_has_bytes(column->kind) && value.bytes.size > MAX_SHOWN_BYTES;
    const char *quote = column->charset[0] ? "'" : "";
    if (cut) value.bytes.size = MAX_SHOWN_BYTES;
    weir_buffer_append_text(out, quote);
    size_t start = out->size;
    mysql_value_format(out, column, &value, NULL);
    for (size_t i = start; i < out->size; i++)
        if (out->data[i] < ' ') out->data[i] = '?';
    weir_buffer_printf(out, "%s%s", cut ? "..." : "", quote);
}

static weir_status fail_value(const mysql_binding *binding, const mysql_value *row, uint32_t field, const char *fault,
                              weir_error *err) {
    const mysql_table *table = binding->table;
    const mysql_conversion *conversion = &binding->conversions[field];
    weir_buffer key = {0}, value = {0};
    for (uint32_t i = 0; i < table->key_count; i++) {
        const mysql_column *column = &table->columns[table->key[i].column];
        weir_buffer_printf(&key, "%s%s=", i ? ", " : "", column->name);
        show_value(&key, column, row[table->key[i].column]);
    }
    show_value(&value, conversion->from, row[binding->sources[field]]);
    weir_error_set(err, (weir_sql_pos){0}, "cannot read column \"%s\" of table %s as %s%s in the row with %s: %s %s",
                   conversion->from->name, table->sql, weir_type_name(conversion->to).text,
                   conversion->to.not_null ? " NOT NULL" : "", weir_buffer_text(&key), weir_buffer_text(&value), fault);
    weir_hint(err, "Declare the column with a type that holds this value, or leave it out, and resume the job.");
    weir_buffer_free(&key);
    weir_buffer_free(&value);
    return WEIR_INVALID;
}

static const char *append_value(const mysql_conversion *conversion, const mysql_value *value, weir_column *out) {
    if (!value->null) return conversion->append(conversion, value, out);
    if (conversion->to.not_null) return "is not allowed";
    weir_column_append_null(out);
    return NULL;
}

weir_status mysql_binding_append(const mysql_binding *binding, const mysql_value *row, weir_row_kind kind,
                                 weir_batch *batch, weir_error *err) {
    for (uint32_t i = 0; i < binding->schema.count; i++) {
        const char *fault = append_value(&binding->conversions[i], &row[binding->sources[i]], &batch->columns[i]);
        if (!fault) continue;
        weir_batch_truncate(batch, weir_batch_rows(batch));
        return fail_value(binding, row, i, fault, err);
    }
    weir_batch_end_row(batch, kind);
    return WEIR_OK;
}
