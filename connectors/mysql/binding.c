#include "connectors/mysql/binding.h"

#include "connectors/shared/reading.h"
#include "weir/text.h"

static weir_status fail_type(const mysql_table *table, const mysql_conversion *conversion, weir_sql_pos pos,
                             weir_error *err) {
    reading_fail_type(table->sql, conversion->from->name, conversion->from->type, conversion->to, pos, err);
    if (conversion->from->kind == MYSQL_KIND_OTHER)
        weir_hint(err, "That type is not supported. Leave the column out of the declaration.");
    return WEIR_INVALID;
}

static weir_status bind_charset(mysql_conversion *conversion, mysql_client *client, weir_error *err) {
    const mysql_column *column = conversion->from;
    if (column->kind != MYSQL_KIND_TEXT || mysql_charset_is_utf8(column->charset)) return WEIR_OK;
    WEIR_TRY(mysql_client_connect(client, err));
    return mysql_charset_load(client, column->charset, &conversion->charset, err);
}

static weir_status bind_field(mysql_binding *binding, uint32_t index, mysql_client *client, const weir_zone *zone,
                              weir_error *err) {
    const weir_field *field = &binding->schema.fields[index];
    weir_sql_pos pos = client->context->table->pos;
    binding->sources[index] = MYSQL_NO_SOURCE;
    if (field->metadata) return WEIR_OK;
    int32_t source = mysql_table_find(binding->table, field->name);
    if (source < 0) return mysql_table_lacks_column(binding->table, field->name, client->context->table, err);
    const mysql_column *column = &binding->table->columns[source];
    mysql_conversion *conversion = &binding->conversions[index];
    binding->sources[index] = (uint32_t)source;
    *conversion = (mysql_conversion){.from = column,
                                     .to = field->type,
                                     .zone = zone,
                                     .endpoint = client->endpoint,
                                     .scratch = &binding->scratch,
                                     .append = mysql_convert_choose(column, field->type)};
    if (!conversion->append) return fail_type(binding->table, conversion, pos, err);
    return bind_charset(conversion, client, err);
}

static weir_key list_needed(mysql_binding *binding) {
    const mysql_table *table = binding->table;
    bool *needed = arena_alloc(&binding->memory, table->column_count, sizeof *needed);
    for (uint32_t i = 0; i < binding->schema.count; i++)
        if (binding->sources[i] != MYSQL_NO_SOURCE) needed[binding->sources[i]] = true;
    for (uint32_t i = 0; i < table->key_count; i++) needed[table->key[i].column] = true;
    uint32_t *columns = NULL, count = 0;
    for (uint32_t i = 0; i < table->column_count; i++)
        if (needed[i]) *ARENA_PUSH(&binding->memory, columns, count) = i;
    return (weir_key){columns, count};
}

weir_status mysql_binding_open(mysql_binding *binding, mysql_client *client, const mysql_table *table,
                               weir_schema schema, const weir_zone *zone, weir_error *err) {
    *binding = (mysql_binding){.context = client->context, .table = table, .schema = schema};
    binding->conversions = arena_alloc(&binding->memory, schema.count, sizeof *binding->conversions);
    binding->sources = arena_alloc(&binding->memory, schema.count, sizeof *binding->sources);
    weir_status verdict = WEIR_OK;
    for (uint32_t i = 0; i < schema.count; i++)
        if (!weir_keep_checking(client->context, bind_field(binding, i, client, zone, err), &verdict, err)) break;
    WEIR_TRY(verdict);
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
    weir_buffer text = {0};
    mysql_value_format(&text, column, &value, NULL);
    reading_show(out, weir_buffer_view(&text), column->charset[0]);
    weir_buffer_free(&text);
}

/* By its key or, where the table has none, by its first columns. */
static void name_row(weir_buffer *out, const mysql_binding *binding, const mysql_value *row) {
    const mysql_table *table = binding->table;
    uint32_t count = table->key_count ? table->key_count : WEIR_MIN(binding->needed.count, WEIR_NAMING_COLUMNS);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t column = table->key_count ? table->key[i].column : binding->needed.columns[i];
        weir_buffer_printf(out, "%s%s=", i ? ", " : "", table->columns[column].name);
        show_value(out, &table->columns[column], row[column]);
    }
}

weir_status mysql_binding_refuse(const mysql_binding *binding, const mysql_value *row, weir_row_kind kind,
                                 weir_error *err) {
    const mysql_conversion *conversion = &binding->conversions[binding->faulty_field];
    weir_buffer key = {0}, value = {0};
    name_row(&key, binding, row);
    show_value(&value, conversion->from, row[binding->sources[binding->faulty_field]]);
    unreadable_value unreadable = {binding->table->sql,    conversion->from->name,   conversion->to,
                                   weir_buffer_text(&key), weir_buffer_text(&value), binding->fault};
    weir_status status = reading_refuse(binding->context, &unreadable, kind, err);
    weir_buffer_free(&key);
    weir_buffer_free(&value);
    return status;
}

static const char *append_value(const mysql_conversion *conversion, const mysql_value *value, weir_column *out) {
    return value->null ? reading_append_null(conversion->to, out) : conversion->append(conversion, value, out);
}

bool mysql_binding_append(mysql_binding *binding, const mysql_value *row, weir_row_kind kind, weir_batch *batch) {
    for (uint32_t i = 0; i < binding->schema.count; i++) {
        if (binding->sources[i] == MYSQL_NO_SOURCE) continue;
        const char *fault = append_value(&binding->conversions[i], &row[binding->sources[i]], &batch->columns[i]);
        if (!fault) continue;
        weir_batch_truncate(batch, weir_batch_rows(batch));
        binding->fault = fault;
        binding->faulty_field = i;
        return false;
    }
    weir_batch_end_row(batch, kind);
    return true;
}

mysql_value *mysql_binding_keep(const mysql_binding *binding, const mysql_value *row, arena *memory, size_t *bytes) {
    const mysql_table *table = binding->table;
    mysql_value *kept = arena_alloc(memory, table->column_count, sizeof *kept);
    *bytes += table->column_count * sizeof *kept;
    for (uint32_t i = 0; i < binding->needed.count; i++) {
        uint32_t column = binding->needed.columns[i];
        kept[column] = row[column];
        if (row[column].null || !mysql_kind_has_bytes(table->columns[column].kind)) continue;
        mysql_value_keep(&table->columns[column], &kept[column], memory);
        *bytes += row[column].bytes.size;
    }
    return kept;
}
