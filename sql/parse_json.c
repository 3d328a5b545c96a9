/* The clauses of the JSON functions. sql/expr/json_query.c and json_build.c say which arguments they become. */
#include "sql/grammar.h"

#include "sql/expr/coercion.h"

static void parse_text_and_path(parser *p, ast_expr *call) {
    parser_add_arg(p, call, parse_expr(p));
    parser_expect(p, ",");
    parser_add_arg(p, call, parse_expr(p));
}

void parse_json_exists(parser *p, ast_expr *call) {
    static const char *const answers[] = {"FALSE", "TRUE", "UNKNOWN", "ERROR", NULL};
    parse_text_and_path(p, call);
    const char *answer = parser_accept_any(p, answers);
    if (answer) parser_expect(p, "ON ERROR");
    parser_add_word(p, call, answer ? answer : answers[0]);
}

typedef struct {
    const char *word;
    ast_expr *value; /* of DEFAULT */
} behaviour;

/* out gets that ON EMPTY, and that ON ERROR. The first of the words is the default. */
static void parse_behaviours(parser *p, const char *const *words, behaviour out[2]) {
    out[0] = out[1] = (behaviour){.word = words[0]};
    for (const char *word; (word = parser_accept_any(p, words));) {
        behaviour found = {word, strcmp(word, "DEFAULT") == 0 ? parse_expr(p) : NULL};
        bool on_error = parser_accept(p, "ON ERROR");
        if (!on_error && !parser_accept(p, "ON EMPTY")) parser_fail_expected(p, "ON EMPTY or ON ERROR", NULL);
        out[on_error] = found;
    }
}

void parse_json_value(parser *p, ast_expr *call) {
    static const char *const words[] = {"NULL", "ERROR", "DEFAULT", NULL};
    parse_text_and_path(p, call);
    weir_type type = parser_accept(p, "RETURNING") ? parse_type(p) : TYPE_STRING;
    type.not_null = false;
    behaviour behaviours[2];
    parse_behaviours(p, words, behaviours);
    for (size_t i = 0; i < WEIR_COUNT(behaviours); i++) {
        ast_expr *value = behaviours[i].value ? behaviours[i].value : parser_node(p, AST_LITERAL, call->pos, "NULL");
        ast_expr *cast = parser_add_arg(p, parser_node(p, AST_CAST, value->pos, "CAST"), value);
        cast->type = type;
        parser_add_word(p, call, behaviours[i].word);
        parser_add_arg(p, call, cast);
    }
}

static void parse_query_type(parser *p, ast_expr *call) {
    weir_sql_pos start = p->current.pos;
    weir_type type = parse_type(p);
    if (type.id == WEIR_ARRAY) {
        call->text = "$JSON_QUERY_ARRAY";
        type = type.children[0].type;
    }
    if (!weir_type_is_text(type))
        parser_fail(p, parser_span(p, start), "Write RETURNING STRING or RETURNING ARRAY<STRING>.",
                    "JSON_QUERY cannot return this type");
}

static const char *parse_wrapper(parser *p) {
    const char *wrapper = "WITHOUT";
    if (parser_accept(p, "WITH CONDITIONAL"))
        wrapper = "CONDITIONAL";
    else if (parser_accept(p, "WITH UNCONDITIONAL") || parser_accept(p, "WITH"))
        wrapper = "UNCONDITIONAL";
    else if (!parser_accept(p, "WITHOUT"))
        return wrapper;
    parser_accept(p, "ARRAY");
    parser_expect(p, "WRAPPER");
    return wrapper;
}

void parse_json_query(parser *p, ast_expr *call) {
    static const char *const words[] = {"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT", NULL};
    parse_text_and_path(p, call);
    if (parser_accept(p, "RETURNING")) parse_query_type(p, call);
    parser_add_word(p, call, parse_wrapper(p));
    behaviour behaviours[2];
    parse_behaviours(p, words, behaviours);
    for (size_t i = 0; i < WEIR_COUNT(behaviours); i++) parser_add_word(p, call, behaviours[i].word);
}

static bool makes_json(const ast_expr *e) {
    return e->kind == AST_CALL && (strcmp(e->text, "JSON_OBJECT") == 0 || strcmp(e->text, "JSON_ARRAY") == 0);
}

static void add_values(parser *p, ast_expr *call, ast_exprs values, bool skips_nulls) {
    if (parser_accept(p, "NULL ON NULL"))
        skips_nulls = false;
    else if (parser_accept(p, "ABSENT ON NULL"))
        skips_nulls = true;
    char *letters = arena_alloc(p->memory, values.count + 2, 1);
    letters[0] = skips_nulls ? 'A' : 'N';
    for (uint32_t i = 0; i < values.count; i++) letters[i + 1] = makes_json(values.items[i]) ? 'J' : '-';
    parser_add_word(p, call, letters);
    for (uint32_t i = 0; i < values.count; i++) parser_add_arg(p, call, values.items[i]);
}

static bool at_no_values(const parser *p) {
    return parser_at(p, ")") || parser_at(p, "NULL ON NULL") || parser_at(p, "ABSENT ON NULL");
}

void parse_json_string(parser *p, ast_expr *call) {
    add_values(p, call, parse_expr_list(p), false);
}

void parse_json_array(parser *p, ast_expr *call) {
    add_values(p, call, at_no_values(p) ? (ast_exprs){0} : parse_expr_list(p), true);
}

void parse_json_object(parser *p, ast_expr *call) {
    ast_exprs values = {0};
    for (bool more = !at_no_values(p); more; more = parser_accept(p, ",")) {
        if (!parser_at(p, "KEY VALUE") && !parser_at(p, "KEY :")) parser_accept(p, "KEY");
        ast_expr *name = parse_expr(p);
        if (!parser_accept(p, ":")) parser_expect(p, "VALUE");
        ast_expr *value = parse_expr(p);
        *ARENA_PUSH(p->memory, values.items, values.count) = name;
        *ARENA_PUSH(p->memory, values.items, values.count) = value;
    }
    add_values(p, call, values, false);
}
