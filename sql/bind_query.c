/* SELECT, WITH and LIMIT. */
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

struct with_names {
    name_table rows; /* of plan_node */
    const struct with_names *outer;
};

const char *bind_default_name(binder *b, uint32_t column) {
    return arena_format(b->memory, "EXPR$%u", column);
}

weir_status bind_renamed(binder *b, const plan_node **rows, ast_name owner, ast_names names) {
    if (!names.count) return WEIR_OK;
    if (names.count != (*rows)->schema.count)
        return sql_reject(b->err, owner.pos, "Give one name for each column.",
                          "'%s' has %u column%s, but the list names %u", owner.text, (*rows)->schema.count,
                          (*rows)->schema.count == 1 ? "" : "s", names.count);
    plan_node *node = arena_copy(b->memory, *rows, sizeof *node);
    weir_field *fields = arena_copy(b->memory, node->schema.fields, names.count * sizeof *fields);
    for (uint32_t i = 0; i < names.count; i++) fields[i].name = names.items[i].text;
    node->schema.fields = fields;
    *rows = node;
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
    if (!names->count) return sql_reject(b->err, item->pos, "Add a FROM clause.", "* needs a table to read from");
    bind_note_for_view(b, NULL, (full_name){0});
    const expr **values;
    weir_schema schema;
    WEIR_TRY(scope_expand(b, names, &(ast_path){item->star.parts, item->pos}, &values, &schema));
    for (uint32_t i = 0; i < schema.count; i++)
        WEIR_TRY(add_column(b, list, schema.fields[i].name, values[i], item->pos));
    return WEIR_OK;
}

static weir_status add_item(binder *b, select_list *list, const scope *names, const ast_select_item *item) {
    if (!item->value) return add_star(b, list, names, item);
    const expr *value;
    WEIR_TRY(bind_expr(b, names, item->value, &value));
    const char *name = item->alias.text;
    ast_names path = item->value->path.parts;
    if (!name && item->value->kind == AST_COLUMN) name = path.items[path.count - 1].text;
    return add_column(b, list, name ? name : bind_default_name(b, list->count), value, item->pos);
}

static weir_status bind_select(binder *b, const ast_query *query, const plan_node **out) {
    const plan_node *input = NULL;
    scope names = {0};
    if (query->from_count) WEIR_TRY(bind_from(b, query, &input, &names));
    select_list list = {0};
    for (uint32_t i = 0; i < query->item_count; i++) WEIR_TRY(add_item(b, &list, &names, &query->items[i]));

    plan_node *node = plan_new(b->memory, PLAN_CALC, input);
    *out = node;
    node->schema = (weir_schema){list.fields, list.count};
    node->positions = list.positions;
    node->columns = list.columns;
    if (query->where) WEIR_TRY(bind_condition(b, &names, query->where, "WHERE", &node->filter));
    if (!input) return bind_lone_row(b, query, node);
    plan_derive_keys(b->memory, node);
    return WEIR_OK;
}

static weir_status bind_limit(binder *b, const ast_query *query, const plan_node **out) {
    const plan_node *rows;
    WEIR_TRY(bind_query(b, query->inner, &rows));
    if (rows->updating)
        return sql_reject(b->err, query->pos,
                          "Narrow the rows with WHERE, or read the table with the connector 'jdbc'.",
                          "LIMIT is not supported over rows that are updated and deleted");
    plan_node *node = plan_new(b->memory, PLAN_LIMIT, rows);
    node->limit = query->limit;
    *out = node;
    return WEIR_OK;
}

const plan_node *bind_find_with(const binder *b, const char *name) {
    const plan_node *rows = NULL;
    for (const struct with_names *level = b->with; level && !rows; level = level->outer)
        rows = names_get(&level->rows, name);
    return rows;
}

static weir_status bind_with(binder *b, const ast_query *query, const plan_node **out) {
    struct with_names *level = arena_alloc(b->memory, 1, sizeof *level);
    level->outer = b->with;
    b->with = level;
    for (const ast_named_query *named = query->named; named < query->named + query->named_count; named++) {
        if (names_get(&level->rows, named->name.text))
            return sql_reject(b->err, named->name.pos, "Rename one of them.", "WITH names '%s' twice",
                              named->name.text);
        const plan_node *rows;
        WEIR_TRY(bind_query(b, named->query, &rows));
        WEIR_TRY(bind_renamed(b, &rows, named->name, named->columns));
        *names_put(b->memory, &level->rows, named->name.text) = (void *)rows;
    }
    WEIR_TRY(bind_query(b, query->inner, out));
    b->with = level->outer;
    return WEIR_OK;
}

static weir_status reject_depth(binder *b, const ast_query *query) {
    return sql_reject(b->err, query->pos, "Write a part of it into a table first.",
                      "subqueries, views and WITH names read one another more than %d deep", SQL_MAX_QUERY_DEPTH);
}

weir_status bind_query(binder *b, const ast_query *query, const plan_node **out) {
    static weir_status (*const binders[])(binder *, const ast_query *,
                                          const plan_node **) = {[AST_SELECT] = bind_select,
                                                                 [AST_VALUES] = bind_values,
                                                                 [AST_LIMIT] = bind_limit,
                                                                 [AST_UNION] = bind_union,
                                                                 [AST_WITH] = bind_with};
    if (++b->depth > SQL_MAX_QUERY_DEPTH) return reject_depth(b, query);
    WEIR_TRY(binders[query->kind](b, query, out));
    b->depth--;
    if ((*out)->depth > SQL_MAX_QUERY_DEPTH) return reject_depth(b, query);
    static const char hint[] =
        "Split it into several statements. A view or WITH name counts each time that it is read.";
    if ((*out)->source_count > SQL_MAX_SOURCES)
        return sql_reject(b->err, query->pos, hint, "the query reads tables more than %d times", SQL_MAX_SOURCES);
    return plan_size(*out) > SQL_MAX_PLAN_SIZE ? sql_reject(b->err, query->pos, hint, "the query is too large")
                                               : WEIR_OK;
}

/* The names become a, a0, a1. */
weir_status bind_named_rows(binder *b, const ast_query *query, const plan_node **out) {
    WEIR_TRY(bind_query(b, query, out));
    weir_schema schema = (*out)->schema;
    ast_name *names = arena_alloc(b->memory, schema.count, sizeof *names);
    name_table taken = {0};
    uint32_t *next_suffix = arena_alloc(b->memory, schema.count, sizeof *next_suffix);
    for (uint32_t i = 0; i < schema.count; i++) {
        if (type_is_vague(schema.fields[i].type))
            return sql_reject(b->err, (*out)->positions[i], "Give it one, as in CAST(NULL AS STRING).",
                              "this NULL has no type");
        const char *name = names[i].text = schema.fields[i].name;
        uint32_t *suffix = names_get(&taken, name);
        while (suffix && names_get(&taken, names[i].text))
            names[i].text = arena_format(b->memory, "%s%u", name, (*suffix)++);
        *names_put(b->memory, &taken, names[i].text) = &next_suffix[i];
    }
    return bind_renamed(b, out, *names, (ast_names){names, schema.count});
}

weir_status bind_statement(binder *b, const ast_statement *statement, const plan_node **out) {
    if (statement->kind != AST_QUERY) return bind_insert(b, statement, out);
    WEIR_TRY(bind_named_rows(b, statement->query, out));
    *out = plan_new(b->memory, PLAN_RESULT, *out);
    return WEIR_OK;
}
