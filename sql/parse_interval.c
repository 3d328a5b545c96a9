/* INTERVAL '1 02:30' DAY TO MINUTE, as a count of months or of milliseconds. */
#include "sql/grammar.h"

#include <ctype.h>
#include <inttypes.h>

#include "sql/expr/coercion.h"

#define DEFAULT_DIGITS 2
#define MAX_DIGITS 9

/* Those that TO can join follow one another. */
static const struct unit {
    const char *name, *plural;
    int64_t size;
    weir_type_id type;
    char separator; /* before it, within a range. 0 if it ends none. */
} units[] = {
    {"QUARTER", "QUARTERS", 3, WEIR_MONTHS, 0},
    {"YEAR", "YEARS", 12, WEIR_MONTHS, 0},
    {"MONTH", "MONTHS", 1, WEIR_MONTHS, '-'},
    {"WEEK", "WEEKS", 604800000, WEIR_MILLISECONDS, 0},
    {"DAY", "DAYS", 86400000, WEIR_MILLISECONDS, 0},
    {"HOUR", "HOURS", 3600000, WEIR_MILLISECONDS, ' '},
    {"MINUTE", "MINUTES", 60000, WEIR_MILLISECONDS, ':'},
    {"SECOND", "SECONDS", 1000, WEIR_MILLISECONDS, ':'},
};

static const struct unit *const second = &units[WEIR_COUNT(units) - 1];

typedef struct {
    const struct unit *first, *last;
    int32_t digits; /* of the first */
} qualifier;

static const struct unit *parse_unit(parser *p) {
    for (size_t i = 0; i < WEIR_COUNT(units); i++)
        if (parser_accept(p, units[i].name) || parser_accept(p, units[i].plural)) return &units[i];
    parser_fail_expected(p, "YEAR, MONTH, DAY, HOUR, MINUTE or SECOND", "YEAR MONTH DAY HOUR MINUTE SECOND");
    return second;
}

static qualifier parse_qualifier(parser *p) {
    qualifier q = {.first = parse_unit(p), .digits = DEFAULT_DIGITS};
    q.last = q.first;
    if (parser_accept(p, "(")) {
        q.digits = parse_bounded(p, "precision", 1, MAX_DIGITS);
        if (q.first == second && parser_accept(p, ",")) parse_bounded(p, "precision", 0, MAX_DIGITS);
        parser_expect(p, ")");
    }
    if (!parser_accept(p, "TO")) return q;
    q.last = parse_unit(p);
    bool is_range = q.first < q.last;
    for (const struct unit *u = q.last; u > q.first; u--) is_range = is_range && u->separator;
    if (!is_range)
        parser_fail(p, p->previous_pos, "Write YEAR TO MONTH, or a range within DAY TO SECOND.",
                    "an interval cannot go from %s to %s", q.first->name, q.last->name);
    if (q.last == second && parser_accept(p, "(")) {
        parse_bounded(p, "precision", 0, MAX_DIGITS);
        parser_expect(p, ")");
    }
    return q;
}

/* -1 if no number stands there, or it is not below the limit. */
static int64_t read_below(const char **at, int64_t limit) {
    int64_t value = isdigit((uint8_t) * *at) ? 0 : -1;
    for (; isdigit((uint8_t) * *at) && value < limit; ++*at) value = value * 10 + (**at - '0');
    return value < limit ? value : -1;
}

/* -1 if the text, which has no sign, does not match. */
static int64_t read_count(const char *at, qualifier q) {
    int64_t total = 0, limit = 1;
    for (int32_t i = 0; i < q.digits; i++) limit *= 10;
    for (const struct unit *u = q.first; u <= q.last; u++) {
        if (u > q.first && *at++ != u->separator) return -1;
        int64_t value = read_below(&at, u > q.first ? u[-1].size / u->size : limit);
        if (value < 0) return -1;
        total += value * u->size;
    }
    if (q.last == second && *at == '.')
        for (int64_t size = 100; isdigit((uint8_t) * ++at); size /= 10) total += (*at - '0') * size;
    return at[strspn(at, " ")] || (q.first->type == WEIR_MONTHS && total > INT32_MAX) ? -1 : total;
}

static ast_expr *literal(parser *p, weir_sql_pos pos, weir_type_id type, int64_t count) {
    ast_expr *e = parser_node(p, AST_LITERAL, pos, arena_format(p->memory, "%" PRId64, count));
    e->type = TYPE_OF(type);
    return e;
}

static ast_expr *parse_quoted(parser *p, weir_sql_pos start, bool negative) {
    const char *text = p->current.text + strspn(p->current.text, " ");
    parser_advance(p);
    qualifier q = parse_qualifier(p);
    weir_sql_pos pos = parser_span(p, start);
    int64_t count = read_count(text + (*text == '-' || *text == '+'), q);
    if (count < 0)
        parser_fail(p, pos,
                    "Write it like '5' DAY, '1-6' YEAR TO MONTH or '1 02:30:00.5' DAY TO SECOND. For more than two "
                    "digits, say how many: '100' DAY(3).",
                    "'%.40s' is not an interval of %s(%d)%s%s", text, q.first->name, q.digits,
                    q.last > q.first ? " TO " : "", q.last > q.first ? q.last->name : "");
    return literal(p, pos, q.first->type, negative != (*text == '-') ? -count : count);
}

ast_expr *parse_interval(parser *p) {
    weir_sql_pos start = p->current.pos;
    parser_advance(p);
    bool negative = parser_accept(p, "-");
    if (!negative) parser_accept(p, "+");
    if (p->current.kind == TOKEN_STRING) return parse_quoted(p, start, negative);
    parser_enter(p);
    ast_expr *product = parser_add_arg(p, parser_node(p, AST_CALL, start, "*"), parse_primary(p));
    parser_leave(p);
    const struct unit *unit = parse_unit(p);
    return parser_add_arg(p, product, literal(p, start, unit->type, negative ? -unit->size : unit->size));
}
