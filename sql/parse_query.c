/* Queries. */
#include "sql/grammar.h"

#include <strings.h>

#include "sql/bounds.h"

static const char join_hint[] = "Copy each table with an INSERT of its own, and join them in the target database.";
static const char target_hint[] = "Copy the rows as they are, and do this in the target database.";
static const char limit_hint[] = "Narrow the rows with WHERE.";
static const char table_hint[] = "Read from a table, a view, VALUES, UNNEST or a subquery.";

static const missing_feature missing_queries[] = {
    {"WITH RECURSIVE", NULL, target_hint},
    {"SELECT DISTINCT", NULL, target_hint},
    {0},
};

static const missing_feature missing_sources[] = {
    {"LATERAL TABLE", "a table function", table_hint},
    {"LATERAL", NULL, table_hint},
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
    {"UNION", "UNION without ALL", "Write UNION ALL, which keeps duplicates."},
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

ast_options parse_hints(parser *p) {
    if (!parser_accept(p, "/*+")) return (ast_options){0};
    ast_name name = parse_name(p, "OPTIONS");
    if (strcasecmp(name.text, "OPTIONS") != 0)
        parser_fail(p, name.pos, "Remove it. The only hint is OPTIONS.", "the hint %s is not supported", name.text);
    ast_options options = parse_options(p, true);
    parser_expect(p, "*/");
    return options;
}

static void parse_table_name(parser *p, ast_from *from) {
    from->start = p->current.offset;
    from->table = parse_path(p, "a table name");
    from->end = p->after_previous.offset;
    if (parser_at(p, "(")) parser_fail(p, from->table.pos, table_hint, "a table function is not supported");
    from->hints = parse_hints(p);
}

static bool at_unnest(const parser *p) {
    return parser_at(p, "UNNEST") || parser_at(p, "LATERAL UNNEST");
}

static void parse_unnest(parser *p, ast_from *from) {
    static const missing_feature missing[] = {
        {",", "UNNEST of several collections", "Write an UNNEST for each."},
        {") WITH", "UNNEST WITH ORDINALITY", "Remove the clause."},
        {0},
    };
    from->kind = AST_FROM_UNNEST;
    parser_accept(p, "LATERAL");
    parser_advance(p);
    parser_expect(p, "(");
    from->collection = parse_expr(p);
    parser_refuse(p, missing);
    parser_expect(p, ")");
}

static ast_from parse_source(parser *p) {
    ast_from from = {0};
    if (at_unnest(p)) {
        parse_unnest(p, &from);
    } else if (parser_accept(p, "(")) {
        from.kind = AST_FROM_QUERY;
        from.query = parse_query(p);
        parser_expect(p, ")");
    } else {
        parser_refuse(p, missing_sources);
        parse_table_name(p, &from);
    }
    from.alias = parse_alias(p);
    if (from.alias.text && parser_at(p, "(")) from.columns = parse_name_list(p);
    if (parser_at(p, "/*+"))
        parser_fail(p, p->current.pos, "Put it right after the table's name, before any alias.",
                    "a hint cannot stand here");
    return from;
}

/* False unless a join with UNNEST stands here. */
static bool accept_join(parser *p, ast_from *out) {
    static const char *const joins[] = {",", "CROSS JOIN", "JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN", NULL};
    parser ahead = *p;
    const char *join = parser_accept_any(&ahead, joins);
    if (join && parser_at(&ahead, "LATERAL") && !at_unnest(&ahead)) parser_refuse(&ahead, missing_sources);
    if (!ahead.failed && (!join || !at_unnest(&ahead))) return false;
    *p = ahead;
    if (!join || p->failed) return false;
    *out = parse_source(p);
    out->keeps_empty = *join == 'L';
    if (*join == ',' || *join == 'C') return true;
    parser_expect(p, "ON");
    if (!out->keeps_empty)
        out->on = parse_expr(p);
    else if (!parser_accept(p, "TRUE"))
        parser_fail(p, p->current.pos, "Write ON TRUE, and put the condition in WHERE.",
                    "LEFT JOIN UNNEST with a condition is not supported");
    return true;
}

static void parse_from(parser *p, ast_query *query) {
    ast_from from = parse_source(p);
    do {
        *ARENA_PUSH(p->memory, query->from, query->from_count) = from;
        parser_limit(p, query->from_count, SQL_MAX_NESTING, "tables in FROM");
    } while (accept_join(p, &from));
    parser_refuse(p, missing_after_table);
}

static void parse_select(parser *p, ast_query *query) {
    weir_sql_pos start = p->current.pos;
    if (parse_hints(p).count) parser_fail(p, start, "Put it right after the table's name.", "a hint cannot stand here");
    parser_accept(p, "ALL");
    do {
        ast_select_item item = parse_select_item(p);
        *ARENA_PUSH(p->memory, query->items, query->item_count) = item;
    } while (parser_accept(p, ","));
    if (parser_accept(p, "FROM")) parse_from(p, query);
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
    ast_query query = {.kind = AST_LIMIT, .pos = p->current.pos, .inner = limited};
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

static ast_query *new_query(parser *p) {
    ast_query *query = arena_alloc(p->memory, 1, sizeof *query);
    query->pos = p->current.pos;
    return query;
}

static ast_query *parse_branch(parser *p) {
    ast_query *query = new_query(p);
    parser_refuse(p, missing_queries);
    if (parser_accept(p, "SELECT")) {
        parse_select(p, query);
    } else if (parser_accept(p, "VALUES")) {
        parse_values(p, query);
    } else if (parser_accept(p, "TABLE")) {
        *ARENA_PUSH(p->memory, query->items, query->item_count) = (ast_select_item){.pos = query->pos};
        ast_from from = {0};
        parse_table_name(p, &from);
        *ARENA_PUSH(p->memory, query->from, query->from_count) = from;
    } else if (parser_accept(p, "(")) {
        query = parse_query(p);
        parser_expect(p, ")");
    } else {
        parser_fail_expected(p, "SELECT or VALUES", "SELECT VALUES");
    }
    return query;
}

static ast_query *parse_union(parser *p) {
    ast_query *branch = parse_branch(p);
    if (!parser_at(p, "UNION ALL")) return branch;
    ast_query *query = new_query(p);
    query->kind = AST_UNION;
    for (; branch; branch = parser_accept(p, "UNION ALL") ? parse_branch(p) : NULL)
        *ARENA_PUSH(p->memory, query->branches, query->branch_count) = branch;
    return query;
}

static ast_query *parse_with(parser *p) {
    ast_query *query = new_query(p);
    query->kind = AST_WITH;
    parser_advance(p);
    do {
        ast_named_query named = {.name = parse_name(p, "a name for the query")};
        if (parser_at(p, "(")) named.columns = parse_name_list(p);
        parser_expect(p, "AS");
        parser_expect(p, "(");
        named.query = parse_query(p);
        parser_expect(p, ")");
        *ARENA_PUSH(p->memory, query->named, query->named_count) = named;
        parser_limit(p, query->named_count, SQL_MAX_COLUMNS, "queries in WITH");
    } while (parser_accept(p, ","));
    query->inner = parse_query(p);
    return query;
}

ast_query *parse_query(parser *p) {
    parser_enter(p);
    parser_refuse(p, missing_queries);
    ast_query *query = parser_at(p, "WITH") ? parse_with(p) : parse_limit(p, parse_union(p));
    parser_refuse(p, missing_clauses);
    parser_leave(p);
    return query;
}
