/* INSERT ... PARTITION (a = 1, b) */
#include "sql/binder.h"

#include "sql/expr/coercion.h"
#include "sql/reject.h"

static weir_status bind_value(binder *b, ast_expr *written, weir_field column, const expr **out) {
    WEIR_TRY(bind_expr(b, &(scope){0}, written, out));
    weir_type type = column.type;
    if (weir_type_is_text(type)) type = (weir_type){.id = WEIR_VARCHAR, .precision = WEIR_MAX_LENGTH};
    if (!cast_is_allowed((*out)->type, type))
        return sql_reject(b->err, written->pos, "Write a value of that type.", "column '%s' is of type %s", column.name,
                          weir_type_name(type).text);
    return bind_constant(b, bind_cast(b, *out, type, CAST_PLAIN), written->pos, out);
}

static bool is_among(weir_key key, uint32_t column) {
    for (uint32_t i = 0; i < key.count; i++)
        if (key.columns[i] == column) return true;
    return false;
}

weir_status bind_partition(binder *b, const ast_statement *insert, table_use *sink) {
    weir_table *table = &sink->table;
    sink->constants = arena_alloc(b->memory, table->schema.count, sizeof *sink->constants);
    ast_names names = insert->is_hive ? hive_respell(b, table->schema, insert->partition) : insert->partition;
    weir_key named;
    WEIR_TRY(find_columns(b->memory, table->schema, table->name, names, &named, b->err));
    uint32_t fixed_count = 0;
    for (uint32_t i = 0; i < named.count; i++) {
        uint32_t column = named.columns[i];
        if (!is_among(table->partition_key, column))
            return sql_reject(b->err, names.items[i].pos, "Select its value as a column.",
                              "table '%s' is not partitioned by '%s'", table->name, names.items[i].text);
        ast_expr *value = insert->partition_values.items[i];
        if (value) WEIR_TRY(bind_value(b, value, table->schema.fields[column], &sink->constants[column]));
        fixed_count += value != NULL;
    }
    if (!fixed_count || fixed_count < table->partition_key.count) return WEIR_OK;
    weir_bytes *values = arena_alloc(b->memory, fixed_count, sizeof *values);
    for (uint32_t i = 0; i < fixed_count; i++) {
        const expr *value = sink->constants[table->partition_key.columns[i]];
        values[i] = value->is_null ? WEIR_NO_VALUE : value->value;
    }
    table->fixed_partition = values;
    return WEIR_OK;
}
