/* SELECT and VALUES. */
#include "sql/binder.h"

#include "sql/bounds.h"
#include "sql/expr/coercion.h"
#include "sql/reject.h"

/* The output of a SELECT while it is being collected. */
typedef struct {
    weir_field *fields;
    weir_sql_pos *positions;
    program_column *columns;
    uint32_t count;
} select_list;

static weir_status bind_scan(binder *b, const ast_path *path, plan_node **out) {
    const catalog_table *table;
    WEIR_TRY(catalog_find(b->catalog, path, &table, b->err));
    plan_node *scan = *out = plan_new(b->memory, PLAN_SCAN, NULL);
    WEIR_TRY(bind_source(b, table, path->pos, &scan->use));
    scan->schema = table->schema;
    scan->bounded = scan->use->source_traits.bounded;
    scan->updating = scan->use->source_traits.updating;
    if (table->primary_key.count)
        *ARENA_PUSH(b->memory, scan->unique_keys, scan->unique_key_count) = table->primary_key;
    return WEIR_OK;
}

static weir_status rename_columns(binder *b, plan_node *node, const ast_from *from) {
    if (from->columns.count != node->schema.count)
        return sql_reject(b->err, from->alias.pos, "Give one name for each column.",
                          "'%s' has %u columns, but %u are named", from->alias.text, node->schema.count,
                          from->columns.count);
    weir_field *fields = arena_copy(b->memory, node->schema.fields, node->schema.count * sizeof *fields);
    for (uint32_t i = 0; i < node->schema.count; i++) fields[i].name = from->columns.items[i].text;
    node->schema.fields = fields;
    return WEIR_OK;
}

static weir_status bind_from(binder *b, const ast_from *from, plan_node **out, scope *names) {
    bool is_table = from->kind == AST_FROM_TABLE;
    WEIR_TRY(is_table ? bind_scan(b, &from->table, out) : bind_query(b, from->query, out));
    if (from->columns.count) WEIR_TRY(rename_columns(b, *out, from));
    bool by_own_name = is_table && !from->alias.text;
    *names = scope_of(b, (*out)->schema, by_own_name ? (*out)->use->table.name : from->alias.text, by_own_name);
    return WEIR_OK;
}

static weir_status add_column(binder *b, select_list *list, const char *name, const expr *value, weir_sql_pos pos) {
    if (list->count == SQL_MAX_COLUMNS)
        return sql_reject(b->err, pos, "Use fewer.", "there are more than %d columns", SQL_MAX_COLUMNS);
    uint32_t counts[] = {list->count, list->count};
    *ARENA_PUSH(b->memory, list->fields, counts[0]) = (weir_field){.name = name, .type = value->type};
    *ARENA_PUSH(b->memory, list->positions, counts[1]) = pos;
    *ARENA_PUSH(b->memory, list->columns, list->count) = (program_column){.value = value};
    return WEIR_OK;
}

static weir_status add_star(binder *b, select_list *list, const scope *names, const ast_select_item *item) {
    if (!names->schema.count)
        return sql_reject(b->err, item->pos, "Add a FROM clause.", "* needs a table to read from");
    WEIR_TRY(scope_check_qualifier(b, names, item->star.parts, item->pos));
    for (uint32_t i = 0; i < names->schema.count; i++) {
        weir_field field = names->schema.fields[i];
        WEIR_TRY(add_column(b, list, field.name, expr_column(b->memory, i, field.type), item->pos));
    }
    return WEIR_OK;
}

static const char *default_name(binder *b, uint32_t column) {
    return arena_format(b->memory, "EXPR$%u", column);
}

static weir_status add_item(binder *b, select_list *list, const scope *names, const ast_select_item *item) {
    if (!item->value) return add_star(b, list, names, item);
    const expr *value;
    WEIR_TRY(bind_expr(b, names, item->value, &value));
    const char *name = item->alias.text;
    if (!name && item->value->kind == AST_COLUMN && value->column < names->schema.count)
        name = names->schema.fields[value->column].name;
    return add_column(b, list, name ? name : default_name(b, list->count), value, item->pos);
}

/* A SELECT without FROM is one row of constants, or none. */
static weir_status evaluate_select(binder *b, const ast_query *query, plan_node *node) {
    const expr *passes = NULL;
    if (query->where) WEIR_TRY(bind_constant(b, node->filter, query->where->pos, &passes));
    node->kind = PLAN_VALUES;
    node->bounded = true;
    node->row_count = !passes || (!passes->is_null && passes->value.data[0]);
    node->values = arena_alloc(b->memory, node->schema.count, sizeof *node->values);
    for (uint32_t i = 0; node->row_count && i < node->schema.count; i++)
        WEIR_TRY(bind_constant(b, node->columns[i].value, node->positions[i], &node->values[i]));
    return WEIR_OK;
}

static weir_status bind_select(binder *b, const ast_query *query, plan_node **out) {
    plan_node *input = NULL;
    scope names = {0};
    if (query->from) WEIR_TRY(bind_from(b, query->from, &input, &names));
    select_list list = {0};
    for (uint32_t i = 0; i < query->item_count; i++) WEIR_TRY(add_item(b, &list, &names, &query->items[i]));

    plan_node *node = *out = plan_new(b->memory, PLAN_CALC, input);
    node->schema = (weir_schema){list.fields, list.count};
    node->positions = list.positions;
    node->columns = list.columns;
    if (query->where) WEIR_TRY(bind_condition(b, &names, query->where, "WHERE", &node->filter));
    if (!input) return evaluate_select(b, query, node);
    plan_derive_keys(b->memory, node);
    return WEIR_OK;
}

/* Binds one row, and widens each column's type to hold it. */
static weir_status bind_row(binder *b, ast_exprs row, weir_field *fields, const expr **values) {
    const scope no_columns = {0};
    for (uint32_t i = 0; i < row.count; i++) {
        WEIR_TRY(bind_expr(b, &no_columns, row.items[i], &values[i]));
        if (!types_common(fields[i].type, values[i]->type, &fields[i].type))
            return sql_reject(b->err, row.items[i]->pos, "Convert the value with CAST.",
                              "this value is %s, but those above it are %s", weir_type_name(values[i]->type).text,
                              weir_type_name(fields[i].type).text);
    }
    return WEIR_OK;
}

static weir_status evaluate_values(binder *b, const ast_query *query, plan_node *node, weir_field *field,
                                   uint32_t column) {
    bool not_null = true;
    for (uint32_t row = 0; row < query->row_count; row++) {
        const expr **value = &node->values[(size_t)row * node->schema.count + column];
        WEIR_TRY(bind_constant(b, bind_cast(b, *value, field->type, CAST_ASSIGN), query->rows[row].items[column]->pos,
                               value));
        not_null &= !(*value)->is_null;
    }
    field->name = default_name(b, column);
    field->type.not_null = not_null;
    node->positions[column] = query->rows[0].items[column]->pos;
    return WEIR_OK;
}

static weir_status bind_values(binder *b, const ast_query *query, plan_node **out) {
    uint32_t width = query->rows[0].count;
    for (const ast_exprs *row = query->rows; row < query->rows + query->row_count; row++)
        if (row->count != width)
            return sql_reject(b->err, row->items[0]->pos, "Give every row the same number of values.",
                              "this row has %u values, but the first has %u", row->count, width);

    weir_field *fields = arena_alloc(b->memory, width, sizeof *fields);
    plan_node *node = *out = plan_new(b->memory, PLAN_VALUES, NULL);
    node->schema = (weir_schema){fields, width};
    node->positions = arena_alloc(b->memory, width, sizeof *node->positions);
    node->bounded = true;
    node->row_count = query->row_count;
    node->values = arena_alloc(b->memory, (size_t)width * query->row_count, sizeof *node->values);
    for (uint32_t row = 0; row < query->row_count; row++)
        WEIR_TRY(bind_row(b, query->rows[row], fields, node->values + (size_t)row * width));
    for (uint32_t i = 0; i < width; i++) WEIR_TRY(evaluate_values(b, query, node, &fields[i], i));
    return WEIR_OK;
}

static weir_status bind_limit(binder *b, const ast_query *query, plan_node **out) {
    plan_node *rows;
    WEIR_TRY(bind_query(b, query->limited, &rows));
    if (rows->updating)
        return sql_reject(b->err, query->pos,
                          "Narrow the rows with WHERE, or read the table with the connector 'jdbc'.",
                          "LIMIT is not supported over rows that are updated and deleted");
    *out = plan_new(b->memory, PLAN_LIMIT, rows);
    (*out)->limit = query->limit;
    return WEIR_OK;
}

weir_status bind_query(binder *b, const ast_query *query, plan_node **out) {
    if (query->kind == AST_LIMIT) return bind_limit(b, query, out);
    return query->kind == AST_VALUES ? bind_values(b, query, out) : bind_select(b, query, out);
}

/* A result's columns get distinct names: a, a0, a1. */
static weir_status bind_result(binder *b, const ast_query *query, const plan_node **out) {
    plan_node *rows;
    WEIR_TRY(bind_query(b, query, &rows));
    weir_field *fields = arena_copy(b->memory, rows->schema.fields, rows->schema.count * sizeof *fields);
    name_table taken = {0};
    uint32_t *next_suffix = arena_alloc(b->memory, rows->schema.count, sizeof *next_suffix);
    for (uint32_t i = 0; i < rows->schema.count; i++) {
        if (fields[i].type.id == WEIR_NULL)
            return sql_reject(b->err, rows->positions[i], "Give it one, as in CAST(NULL AS STRING).",
                              "this NULL has no type");
        const char *name = fields[i].name;
        uint32_t *suffix = names_get(&taken, name);
        while (suffix && names_get(&taken, fields[i].name))
            fields[i].name = arena_format(b->memory, "%s%u", name, (*suffix)++);
        *names_put(b->memory, &taken, fields[i].name) = &next_suffix[i];
    }
    plan_node *result = plan_new(b->memory, PLAN_RESULT, rows);
    result->schema.fields = fields;
    *out = result;
    return WEIR_OK;
}

weir_status bind_statement(binder *b, const ast_statement *statement, const plan_node **out) {
    return statement->kind == AST_INSERT ? bind_insert(b, statement, out) : bind_result(b, statement->query, out);
}
