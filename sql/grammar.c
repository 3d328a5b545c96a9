#include "sql/grammar.h"

#include <strings.h>

#include "sql/bounds.h"
#include "sql/reject.h"
#include "sql/secrets.h"

/* Flink reserves hundreds of words. These are the ones that the grammar needs, now or for the clauses it refuses. */
static const char reserved_words[] =
    " ALL AND ARRAY AS BETWEEN BY CASE CAST CONSTRAINT CREATE CROSS DISTINCT DROP ELSE END ESCAPE EXCEPT EXISTS FALSE"
    " FETCH FOR FROM FULL GROUP HAVING IN INNER INSERT INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT"
    " MATCH_RECOGNIZE MINUS NATURAL NOT NULL OFFSET ON OR ORDER OUTER OVER PARTITION PRIMARY QUALIFY RIGHT ROW SELECT"
    " SET SIMILAR TABLE TABLESAMPLE THEN TRUE UNION UNIQUE UNNEST USING VALUES WHEN WHERE WINDOW WITH ";

static bool is_reserved(const token *t) {
    if (t->kind != TOKEN_WORD) return false;
    for (const char *at = reserved_words; at[1]; at = strchr(at + 1, ' '))
        if (strncasecmp(at + 1, t->text, t->size) == 0 && at[1 + t->size] == ' ') return true;
    return false;
}

static void stop(parser *p) {
    p->failed = true;
    p->current = (token){.text = "", .pos = p->current.pos};
}

void parser_fail(parser *p, weir_sql_pos pos, const char *hint, const char *format, ...) {
    if (p->failed) return;
    weir_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    weir_buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    (void)sql_reject(p->err, pos, hint, "%s", weir_buffer_text(&message));
    weir_buffer_free(&message);
    stop(p);
}

/* A password with a stray quote in it falls apart into tokens, which a message must not quote. */
static void stop_on_lexer_error(parser *p) {
    if (secrets_cover(p->lexer.script, p->current.offset))
        (void)sql_reject(p->err, p->err->pos,
                         "Put it in straight single quotes, write a quote within it twice, and save the file as UTF-8.",
                         "cannot read this secret value");
    stop(p);
}

void parser_advance(parser *p) {
    if (p->failed) return;
    p->after_previous = p->lexer;
    p->previous_pos = p->current.pos;
    if (lexer_next(&p->lexer, p->memory, &p->current, p->err) != WEIR_OK) stop_on_lexer_error(p);
}

token parser_bare_text(parser *p, const char *stops, bool spaces) {
    if (!p->failed && lexer_next_bare(&p->lexer, p->memory, stops, spaces, &p->current, p->err) != WEIR_OK)
        stop_on_lexer_error(p);
    return p->current;
}

static token read_ahead(const parser *p, lexer *ahead) {
    token next;
    weir_error ignored;
    if (p->failed || lexer_next(ahead, p->memory, &next, &ignored) != WEIR_OK) return (token){.text = ""};
    return next;
}

token parser_peek(const parser *p) {
    lexer ahead = p->lexer;
    return read_ahead(p, &ahead);
}

bool parser_at(const parser *p, const char *phrase) {
    lexer ahead = p->lexer;
    for (token t = p->current;; t = read_ahead(p, &ahead)) {
        if (t.kind != TOKEN_WORD && t.kind != TOKEN_SYMBOL) return false;
        if (strncasecmp(t.text, phrase, t.size) != 0) return false;
        if (phrase[t.size] != ' ') return !phrase[t.size];
        phrase += t.size + 1;
    }
}

bool parser_accept(parser *p, const char *phrase) {
    if (!parser_at(p, phrase)) return false;
    for (const char *at = phrase; at; at = strchr(at + 1, ' ')) parser_advance(p);
    return true;
}

const char *parser_accept_any(parser *p, const char *const *phrases) {
    while (*phrases && !parser_accept(p, *phrases)) phrases++;
    return *phrases;
}

ast_text parser_text_since(const parser *p, token first) {
    size_t size = p->failed ? 0 : p->after_previous.offset - first.offset;
    return (ast_text){.text = arena_copy(p->memory, p->lexer.script.data + first.offset, size), .pos = first.pos};
}

void parser_expect(parser *p, const char *phrase) {
    if (parser_accept(p, phrase)) return;
    bool is_symbol = strlen(phrase) == 1;
    parser_fail_expected(p, is_symbol ? arena_format(p->memory, "'%s'", phrase) : phrase, is_symbol ? NULL : phrase);
}

weir_sql_pos parser_span(const parser *p, weir_sql_pos start) {
    weir_sql_pos last = p->previous_pos;
    if (!p->lexer.anchor && last.line == start.line && last.column >= start.column)
        start.length = last.column + last.length - start.column;
    return start;
}

/* Never the contents of a string: it could be a password. */
static const char *describe_current(const parser *p) {
    switch (p->current.kind) {
    case TOKEN_END: return "the end of the script";
    case TOKEN_STRING: return "a string";
    case TOKEN_BINARY: return "a binary string";
    default:
        if (secrets_cover(p->lexer.script, p->current.offset)) return "part of a secret value";
        return arena_format(p->memory, "'%.100s'", p->current.text);
    }
}

void parser_fail_expected(parser *p, const char *what, const char *keywords) {
    if (p->failed) return;
    suggestion nearest = {.wanted = p->current.text};
    char *list = arena_strdup(p->memory, keywords && p->current.kind == TOKEN_WORD ? keywords : ""), *rest;
    for (char *word = strtok_r(list, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (strcasecmp(word, nearest.wanted) != 0) suggest_offer(&nearest, word);

    weir_sql_pos pos = p->current.pos;
    if (p->current.kind == TOKEN_END && !p->lexer.anchor)
        pos = (weir_sql_pos){p->after_previous.line, p->after_previous.column, 1};
    const char *hint = arena_format(p->memory, "Write %s here, or look for a missing comma, quote or bracket.", what);
    parser_fail(p, pos, hint, "expected %s, found %s", what, describe_current(p));
    sql_suggest(p->err, &nearest);
}

void parser_refuse(parser *p, const missing_feature *features) {
    for (const missing_feature *f = features; f->opening; f++) {
        if (!parser_at(p, f->opening)) continue;
        parser_fail(p, p->current.pos, f->hint, "%s is not supported", f->name ? f->name : f->opening);
        return;
    }
}

void parser_enter(parser *p) {
    if (++p->nesting > SQL_MAX_NESTING)
        parser_fail(p, p->current.pos, "Use fewer parentheses, calls and subqueries within one another.",
                    "the statement is nested more than %d levels deep", SQL_MAX_NESTING);
}

void parser_leave(parser *p) {
    p->nesting--;
}

void parser_limit(parser *p, uint32_t count, uint32_t limit, const char *things) {
    if (count > limit) parser_fail(p, p->previous_pos, "Use fewer.", "there are more than %u %s", limit, things);
}

bool parser_at_name(const parser *p) {
    return p->current.kind == TOKEN_QUOTED || (p->current.kind == TOKEN_WORD && !is_reserved(&p->current));
}

static ast_name take_name(parser *p) {
    ast_name name = {p->current.text, p->current.pos};
    parser_advance(p);
    return name;
}

ast_name parse_name(parser *p, const char *what) {
    if (parser_at_name(p)) return take_name(p);
    token found = p->current;
    parser_fail_expected(p, what, NULL);
    if (is_reserved(&found) && !secrets_cover(p->lexer.script, found.offset))
        weir_hint(p->err, "%s is a reserved word. To use it as a name, write `%s`.", found.text, found.text);
    return take_name(p);
}

ast_names parse_name_list(parser *p) {
    ast_names names = {0};
    parser_expect(p, "(");
    do {
        ast_name name = parse_name(p, "a column name");
        *ARENA_PUSH(p->memory, names.items, names.count) = name;
        parser_limit(p, names.count, SQL_MAX_COLUMNS, "columns");
    } while (parser_accept(p, ","));
    parser_expect(p, ")");
    return names;
}

ast_path parse_path(parser *p, const char *what) {
    ast_path path = {.pos = p->current.pos};
    do {
        /* After a dot no keyword can be meant. */
        ast_name name = path.parts.count && p->current.kind == TOKEN_WORD ? take_name(p) : parse_name(p, what);
        *ARENA_PUSH(p->memory, path.parts.items, path.parts.count) = name;
    } while (!parser_at(p, ". *") && parser_accept(p, "."));
    path.pos = parser_span(p, path.pos);
    return path;
}

token parse_string(parser *p, const char *what) {
    if (p->current.kind != TOKEN_STRING) parser_fail_expected(p, what, NULL);
    token string = p->current;
    parser_advance(p);
    return string;
}

int32_t parse_bounded(parser *p, const char *what, int32_t min, int32_t max) {
    int64_t value;
    if (p->current.kind != TOKEN_NUMBER) {
        parser_fail_expected(p, arena_format(p->memory, "a %s", what), NULL);
        return min;
    }
    if (!weir_parse_int(p->current.text, &value) || value < min || value > max) {
        parser_fail(p, p->current.pos, arena_format(p->memory, "Write a whole number from %d to %d.", min, max),
                    "this type cannot have a %s of %.40s", what, p->current.text);
        return min;
    }
    parser_advance(p);
    return (int32_t)value;
}

bool parser_is_plain_name(const char *name) {
    arena memory = {0};
    lexer l = lexer_start(weir_bytes_of(name), 1);
    token t;
    bool plain = lexer_next(&l, &memory, &t, &(weir_error){0}) == WEIR_OK && t.kind == TOKEN_WORD &&
                 t.size == strlen(name) && !is_reserved(&t);
    arena_release(&memory);
    return plain;
}
