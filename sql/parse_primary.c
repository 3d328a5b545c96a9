/* The operands of expressions: literals, names, calls, CAST, CASE and parentheses. */
#include "sql/grammar.h"

#include "sql/expr/coercion.h"
#include "sql/expr/function.h"
#include "sql/reject.h"

static const char subquery_hint[] = "A subquery may stand only in FROM.";
static const char flat_hint[] = "Use columns of types that are not nested.";
static const char clock_hint[] = "Write a literal, or give the target's column a default.";

static const missing_feature missing_operands[] = {
    {"( SELECT", "a subquery as a value", subquery_hint},
    {"EXISTS", NULL, subquery_hint},
    {"ARRAY", "the type ARRAY", flat_hint},
    {"MAP [", "the type MAP", flat_hint},
    {"ROW", "the type ROW", flat_hint},
    {"INTERVAL", NULL, "Compare with a DATE or TIMESTAMP literal instead."},
    {"CURRENT_DATE", NULL, clock_hint},
    {"CURRENT_TIME", NULL, clock_hint},
    {"CURRENT_TIMESTAMP", NULL, clock_hint},
    {"LOCALTIME", NULL, clock_hint},
    {"LOCALTIMESTAMP", NULL, clock_hint},
    {0},
};

static const struct {
    const char *words;
    weir_type_id id;
    bool has_text;
} keyword_literals[] = {
    {"NULL", WEIR_NULL, false}, {"TRUE", WEIR_BOOLEAN, false}, {"FALSE", WEIR_BOOLEAN, false},
    {"DATE", WEIR_DATE, true},  {"TIME", WEIR_TIME, true},     {"TIMESTAMP", WEIR_TIMESTAMP, true},
};

/* Takes the current token as the literal's text. */
static ast_expr *take_literal(parser *p, ast_expr_kind kind, weir_type_id type, weir_sql_pos start) {
    token t = p->current;
    parser_advance(p);
    ast_expr *e = parser_node(p, kind, parser_span(p, start), t.text);
    e->text_size = t.size;
    e->type = TYPE_OF(type);
    return e;
}

static ast_expr *accept_literal(parser *p) {
    weir_sql_pos start = p->current.pos;
    if (p->current.kind == TOKEN_NUMBER) return take_literal(p, AST_NUMBER, WEIR_NULL, start);
    if (p->current.kind == TOKEN_STRING) return take_literal(p, AST_LITERAL, WEIR_CHAR, start);
    if (p->current.kind == TOKEN_BINARY) return take_literal(p, AST_LITERAL, WEIR_BINARY, start);
    for (size_t i = 0; i < WEIR_COUNT(keyword_literals); i++) {
        if (!parser_at(p, keyword_literals[i].words)) continue;
        if (keyword_literals[i].has_text) {
            if (parser_peek(p).kind != TOKEN_STRING) return NULL;
            parser_advance(p);
        }
        return take_literal(p, AST_LITERAL, keyword_literals[i].id, start);
    }
    return NULL;
}

static ast_expr *parse_cast(parser *p, ast_expr_kind kind) {
    ast_expr *e = parser_node(p, kind, p->current.pos, "CAST");
    parser_advance(p);
    parser_expect(p, "(");
    parser_add_arg(p, e, parse_expr(p));
    parser_expect(p, "AS");
    e->type = parse_type(p);
    parser_expect(p, ")");
    e->pos = parser_span(p, e->pos);
    return e;
}

/* `CASE x WHEN 1, 2` becomes `CASE WHEN x IN (1, 2)`. */
static ast_expr *parse_when(parser *p, ast_expr *operand) {
    if (!operand) return parse_expr(p);
    ast_expr *test = parser_add_arg(p, parser_node(p, AST_IN, p->current.pos, "CASE"), operand);
    ast_exprs values = parse_expr_list(p);
    for (uint32_t i = 0; i < values.count; i++) parser_add_arg(p, test, values.items[i]);
    return test;
}

static ast_expr *parse_case(parser *p) {
    ast_expr *e = parser_node(p, AST_CALL, p->current.pos, "CASE");
    parser_advance(p);
    ast_expr *operand = parser_at(p, "WHEN") ? NULL : parse_expr(p);
    parser_expect(p, "WHEN");
    do {
        parser_add_arg(p, e, parse_when(p, operand));
        parser_expect(p, "THEN");
        parser_add_arg(p, e, parse_expr(p));
    } while (parser_accept(p, "WHEN"));
    parser_add_arg(p, e, parser_accept(p, "ELSE") ? parse_expr(p) : parser_node(p, AST_LITERAL, e->pos, "NULL"));
    parser_expect(p, "END");
    return e;
}

/* The rows that a script calls by name, as opposed to operators. */
static bool is_callable(const function *f) {
    size_t length = strlen(f->name);
    return strncmp(f->usage, f->name, length) == 0 && f->usage[length] == '(';
}

/* Refused before its arguments are read, since many functions have a syntax of their own. */
static void refuse_function(parser *p) {
    suggestion nearest = {.wanted = p->current.text};
    weir_buffer hint = {0};
    weir_buffer_append_text(&hint, "The functions are CAST, TRY_CAST, NULLIF");
    suggest_offer(&nearest, "TRY_CAST");
    suggest_offer(&nearest, "NULLIF");
    for (uint32_t i = 0; function_at(i); i++) {
        if (!is_callable(function_at(i))) continue;
        weir_buffer_printf(&hint, ", %s", function_at(i)->name);
        suggest_offer(&nearest, function_at(i)->name);
    }
    const char *guess = nearest.best && nearest.distance <= 2 ? nearest.best : NULL;
    parser_fail(p, p->current.pos,
                arena_format(p->memory, "%s%s%s%s.", guess ? "Did you mean '" : "", guess ? guess : "",
                             guess ? "'? " : "", weir_buffer_text(&hint)),
                "function '%s' is not supported", p->current.text);
    weir_buffer_free(&hint);
}

static ast_expr *parse_call(parser *p) {
    const function *f = function_find(p->current.text);
    bool is_nullif = parser_at(p, "NULLIF");
    if (!is_nullif && !(f && is_callable(f))) refuse_function(p);
    ast_expr *e = parser_node(p, is_nullif ? AST_NULLIF : AST_CALL, p->current.pos, p->current.text);
    parser_advance(p);
    parser_expect(p, "(");
    ast_exprs args = parser_at(p, ")") ? (ast_exprs){0} : parse_expr_list(p);
    for (uint32_t i = 0; i < args.count; i++) parser_add_arg(p, e, args.items[i]);
    parser_expect(p, ")");
    return e;
}

static bool at_call(const parser *p) {
    if (!parser_at_name(p) && !parser_at(p, "LEFT") && !parser_at(p, "RIGHT")) return false;
    token next = parser_peek(p);
    return next.kind == TOKEN_SYMBOL && *next.text == '(';
}

static ast_expr *parse_parenthesized(parser *p) {
    ast_expr *e = parse_expr(p);
    if (parser_at(p, ",")) parser_fail(p, p->current.pos, flat_hint, "the type ROW is not supported");
    parser_expect(p, ")");
    return e;
}

ast_expr *parse_primary(parser *p) {
    ast_expr *e = accept_literal(p);
    if (e) return e;
    parser_refuse(p, missing_operands);
    if (parser_accept(p, "(")) return parse_parenthesized(p);
    if (parser_at(p, "CASE")) return parse_case(p);
    if (parser_at(p, "CAST")) return parse_cast(p, AST_CAST);
    if (parser_at(p, "TRY_CAST (")) return parse_cast(p, AST_TRY_CAST);
    if (at_call(p)) return parse_call(p);
    e = parser_node(p, AST_COLUMN, p->current.pos, "");
    e->path = parse_path(p, "an expression");
    e->pos = e->path.pos;
    if (parser_at(p, "("))
        parser_fail(p, e->pos, "Use the built-in functions.", "a function from a catalog is not supported");
    return e;
}
