/* SELECT, VALUES and FROM. */
#include "sql/grammar.h"

#include "sql/bounds.h"

static const char join_hint[] = "Copy each table with an INSERT of its own, and join them in the target database.";
static const char target_hint[] = "Copy the rows as they are, and do this in the target database.";
static const char limit_hint[] = "Narrow the rows with WHERE.";
static const char table_hint[] = "Read from a table, VALUES or a subquery.";

static const missing_feature missing_queries[] = {
    {"WITH", "a common table expression (WITH)", "Write it as a subquery in FROM."},
    {"TABLE", "TABLE as a query", "Write SELECT * FROM and the table's name."},
    {"SELECT DISTINCT", NULL, target_hint},
    {0},
};

static const missing_feature missing_sources[] = {
    {"LATERAL", NULL, table_hint},
    {"UNNEST", NULL, table_hint},
    {"TABLE", "a table function", table_hint},
    {0},
};

static const missing_feature missing_after_table[] = {
    {"FOR SYSTEM_TIME", NULL, join_hint},
    {"MATCH_RECOGNIZE", NULL, target_hint},
    {"TABLESAMPLE", NULL, limit_hint},
    {",", "JOIN", join_hint},
    {"JOIN", NULL, join_hint},
    {"INNER", "JOIN", join_hint},
    {"LEFT", "JOIN", join_hint},
    {"RIGHT", "JOIN", join_hint},
    {"FULL", "JOIN", join_hint},
    {"CROSS", "JOIN", join_hint},
    {"OUTER", "JOIN", join_hint},
    {"NATURAL", "JOIN", join_hint},
    {0},
};

static const missing_feature missing_clauses[] = {
    {"GROUP", "GROUP BY", target_hint},
    {"HAVING", NULL, target_hint},
    {"WINDOW", NULL, target_hint},
    {"QUALIFY", NULL, target_hint},
    {"ORDER", "ORDER BY", target_hint},
    {"OFFSET", NULL, limit_hint},
    {"UNION", NULL, "Write an INSERT for each part."},
    {"INTERSECT", NULL, target_hint},
    {"EXCEPT", NULL, target_hint},
    {"MINUS", NULL, target_hint},
    {0},
};

bool parser_at_query(const parser *p) {
    return parser_at(p, "SELECT") || parser_at(p, "VALUES") || parser_at(p, "WITH") || parser_at(p, "TABLE") ||
           parser_at(p, "(");
}

static ast_name parse_alias(parser *p) {
    return parser_accept(p, "AS") || parser_at_name(p) ? parse_name(p, "an alias") : (ast_name){0};
}

static ast_select_item parse_select_item(parser *p) {
    ast_select_item item = {.pos = p->current.pos};
    if (parser_accept(p, "*")) return item;
    item.value = parse_expr(p);
    if (item.value->kind == AST_COLUMN && parser_accept(p, ". *")) {
        item.star = item.value->path;
        item.value = NULL;
    }
    item.pos = parser_span(p, item.pos);
    if (item.value) item.alias = parse_alias(p);
    return item;
}

static ast_from *parse_from(parser *p) {
    ast_from *from = arena_alloc(p->memory, 1, sizeof *from);
    parser_refuse(p, missing_sources);
    if (parser_accept(p, "(")) {
        from->kind = AST_FROM_QUERY;
        from->query = parse_query(p);
        parser_expect(p, ")");
    } else {
        from->table = parse_path(p, "a table name");
        if (parser_at(p, "(")) parser_fail(p, from->table.pos, table_hint, "a table function is not supported");
    }
    from->alias = parse_alias(p);
    if (from->alias.text && parser_at(p, "(")) from->columns = parse_name_list(p);
    parser_refuse(p, missing_after_table);
    return from;
}

static void parse_select(parser *p, ast_query *query) {
    parser_accept(p, "ALL");
    do {
        ast_select_item item = parse_select_item(p);
        *ARENA_PUSH(p->memory, query->items, query->item_count) = item;
    } while (parser_accept(p, ","));
    if (parser_accept(p, "FROM")) query->from = parse_from(p);
    if (parser_accept(p, "WHERE")) query->where = parse_expr(p);
}

static ast_exprs parse_row(parser *p) {
    ast_exprs row = {0};
    if (parser_accept(p, "ROW (") || parser_accept(p, "(")) {
        row = parse_expr_list(p);
        parser_limit(p, row.count, SQL_MAX_COLUMNS, "columns");
        parser_expect(p, ")");
    } else {
        ast_expr *only = parse_expr(p);
        *ARENA_PUSH(p->memory, row.items, row.count) = only;
    }
    return row;
}

static void parse_values(parser *p, ast_query *query) {
    query->kind = AST_VALUES;
    do {
        ast_exprs row = parse_row(p);
        *ARENA_PUSH(p->memory, query->rows, query->row_count) = row;
    } while (parser_accept(p, ","));
}

static uint64_t parse_row_count(parser *p) {
    int64_t count = 0;
    if (p->current.kind != TOKEN_NUMBER || !weir_parse_int(p->current.text, &count))
        parser_fail_expected(p, "a whole number of rows", NULL);
    parser_advance(p);
    return (uint64_t)count;
}

/* LIMIT n, or FETCH FIRST n ROWS ONLY. */
static ast_query *parse_limit(parser *p, ast_query *limited) {
    ast_query query = {.kind = AST_LIMIT, .pos = p->current.pos, .limited = limited};
    if (parser_accept(p, "LIMIT")) {
        if (parser_accept(p, "ALL")) return limited;
        query.limit = parse_row_count(p);
        if (parser_at(p, ",")) parser_fail(p, query.pos, limit_hint, "LIMIT with an offset is not supported");
    } else if (parser_accept(p, "FETCH FIRST") || parser_accept(p, "FETCH NEXT")) {
        query.limit = parse_row_count(p);
        if (!parser_accept(p, "ROW")) parser_expect(p, "ROWS");
        parser_expect(p, "ONLY");
    } else {
        return limited;
    }
    return arena_copy(p->memory, &query, sizeof query);
}

ast_query *parse_query(parser *p) {
    ast_query *query = arena_alloc(p->memory, 1, sizeof *query);
    query->pos = p->current.pos;
    parser_enter(p);
    parser_refuse(p, missing_queries);
    if (parser_accept(p, "SELECT")) {
        parse_select(p, query);
    } else if (parser_accept(p, "VALUES")) {
        parse_values(p, query);
    } else if (parser_accept(p, "(")) {
        query = parse_query(p);
        parser_expect(p, ")");
    } else {
        parser_fail_expected(p, "SELECT or VALUES", "SELECT VALUES");
    }
    query = parse_limit(p, query);
    parser_refuse(p, missing_clauses);
    parser_leave(p);
    return query;
}
