#include "sql/expr/kernels.h"

#include <strings.h>

#include "weir/decimal.h"

#define ARITHMETIC(symbol, operation)                                                                            \
    .name = (symbol), .usage = "number " symbol " number", .min_args = 2, .max_args = 2, .variant = (operation), \
    .resolve = arithmetic_resolve, .kernel = arithmetic_kernel
#define SIGN(title, symbol, negates)                                                               \
    .name = (title), .usage = symbol "number", .min_args = 1, .max_args = 1, .variant = (negates), \
    .resolve = sign_resolve, .kernel = sign_kernel
#define COMPARISON(symbol, outcomes)                                                                     \
    .name = (symbol), .usage = "a " symbol " b, both of one kind of type", .min_args = 2, .max_args = 2, \
    .variant = (outcomes), .resolve = compare_resolve
#define CONNECTIVE(word, decisive)                                                                      \
    .name = (word), .usage = "BOOLEAN " word " BOOLEAN", .min_args = 1, .max_args = FUNCTION_ANY_COUNT, \
    .style = FUNCTION_CONDITIONAL, .variant = (decisive), .resolve = logic_resolve, .kernel = connective_kernel
#define TRUTH_TEST(words, passing)                                                                          \
    .name = (words), .usage = "BOOLEAN " words, .min_args = 1, .max_args = 1, .style = FUNCTION_SEES_NULLS, \
    .variant = (passing), .resolve = logic_resolve, .kernel = truth_test_kernel
#define NULL_TEST(words, passing)                                                                         \
    .name = (words), .usage = "value " words, .min_args = 1, .max_args = 1, .style = FUNCTION_SEES_NULLS, \
    .variant = (passing), .resolve = null_test_resolve, .kernel = null_test_kernel
#define CAST(title, mode)                                                                             \
    .name = (title), .usage = "CAST(value AS type)", .min_args = 1, .max_args = 1, .variant = (mode), \
    .resolve = cast_resolve, .kernel = cast_kernel
#define OF_TEXT(title) .name = (title), .usage = title "(text)", .min_args = 1, .max_args = 1

/* The binder spells NULLIF, BETWEEN, most IN lists and the short form of CASE with these rows. */
static const function table[] = {
    [CAST_PLAIN] = {CAST("$CAST", CAST_PLAIN)},
    [CAST_TRY] = {CAST("$TRY_CAST", CAST_TRY)},
    [CAST_ASSIGN] = {CAST("$ASSIGN", CAST_ASSIGN)},

    {ARITHMETIC("+", WEIR_ADD)},
    {ARITHMETIC("-", WEIR_SUBTRACT)},
    {ARITHMETIC("*", WEIR_MULTIPLY)},
    {ARITHMETIC("/", WEIR_DIVIDE)},
    {.name = "MOD",
     .alias = "%",
     .usage = "MOD(a, b) or a % b, of integers or DECIMALs",
     .min_args = 2,
     .max_args = 2,
     .variant = WEIR_REMAINDER,
     .resolve = arithmetic_resolve,
     .kernel = arithmetic_kernel},
    {SIGN("unary +", "+", false)},
    {SIGN("unary -", "-", true)},

    {COMPARISON("=", ORDER_EQUAL), .kernel = compare_kernel},
    {COMPARISON("<>", ORDER_LESS | ORDER_GREATER | ORDER_NONE), .alias = "!=", .kernel = compare_kernel},
    {COMPARISON("<", ORDER_LESS), .kernel = compare_kernel},
    {COMPARISON("<=", ORDER_LESS | ORDER_EQUAL), .kernel = compare_kernel},
    {COMPARISON(">", ORDER_GREATER), .kernel = compare_kernel},
    {COMPARISON(">=", ORDER_GREATER | ORDER_EQUAL), .kernel = compare_kernel},
    {COMPARISON("IS DISTINCT FROM", ORDER_LESS | ORDER_GREATER | ORDER_NONE), .style = FUNCTION_SEES_NULLS,
     .kernel = distinct_kernel},
    {.name = "$IN_SORTED",
     .usage = "value IN (constants of its type)",
     .min_args = 2,
     .max_args = FUNCTION_ANY_COUNT,
     .resolve = in_sorted_resolve,
     .kernel = in_sorted_kernel},

    {CONNECTIVE("AND", TRUTH_FALSE)},
    {CONNECTIVE("OR", TRUTH_TRUE)},
    {.name = "NOT",
     .usage = "NOT BOOLEAN",
     .min_args = 1,
     .max_args = 1,
     .resolve = logic_resolve,
     .kernel = not_kernel},
    {TRUTH_TEST("IS TRUE", TRUTH_TRUE)},
    {TRUTH_TEST("IS FALSE", TRUTH_FALSE)},
    {TRUTH_TEST("IS UNKNOWN", TRUTH_NULL)},
    {NULL_TEST("IS NULL", TRUTH_NULL)},

    {.name = "CASE",
     .usage = "CASE WHEN BOOLEAN THEN a ELSE b END, with results of one kind of type",
     .min_args = 3,
     .max_args = FUNCTION_ANY_COUNT,
     .style = FUNCTION_CONDITIONAL,
     .resolve = case_resolve,
     .kernel = case_kernel},
    {.name = "IF",
     .usage = "IF(BOOLEAN, a, b), with a and b of one kind of type",
     .min_args = 3,
     .max_args = 3,
     .style = FUNCTION_CONDITIONAL,
     .resolve = case_resolve,
     .kernel = case_kernel},
    {.name = "COALESCE",
     .usage = "COALESCE(a, b, ...), all of one kind of type",
     .min_args = 1,
     .max_args = FUNCTION_ANY_COUNT,
     .style = FUNCTION_CONDITIONAL,
     .resolve = coalesce_resolve,
     .kernel = coalesce_kernel},
    {.name = "IFNULL",
     .usage = "IFNULL(a, b), both of one kind of type",
     .min_args = 2,
     .max_args = 2,
     .style = FUNCTION_CONDITIONAL,
     .resolve = coalesce_resolve,
     .kernel = coalesce_kernel},

    {.name = "||",
     .usage = "text || text",
     .min_args = 2,
     .max_args = 2,
     .variant = CONCAT_OPERATOR,
     .resolve = concat_resolve,
     .kernel = concat_kernel},
    {.name = "CONCAT",
     .usage = "CONCAT(text, ...)",
     .min_args = 1,
     .max_args = FUNCTION_ANY_COUNT,
     .variant = CONCAT_FUNCTION,
     .resolve = concat_resolve,
     .kernel = concat_kernel},
    {OF_TEXT("CHAR_LENGTH"), .alias = "CHARACTER_LENGTH", .resolve = length_resolve, .kernel = length_kernel},
    {OF_TEXT("UPPER"), .variant = LETTERS_UPPER, .resolve = letter_case_resolve, .kernel = letter_case_kernel},
    {OF_TEXT("LOWER"), .variant = LETTERS_LOWER, .resolve = letter_case_resolve, .kernel = letter_case_kernel},
    {.name = "LIKE",
     .usage = "text LIKE text [ESCAPE text]",
     .min_args = 2,
     .max_args = 3,
     .resolve = like_resolve,
     .kernel = like_kernel},
};

const function *function_at(uint32_t index) {
    return index < WEIR_COUNT(table) ? &table[index] : NULL;
}

const function *function_find(const char *name) {
    for (const function *f = table; f < table + WEIR_COUNT(table); f++)
        if (strcasecmp(f->name, name) == 0 || (f->alias && strcasecmp(f->alias, name) == 0)) return f;
    return NULL;
}

const function *function_cast(cast_mode mode) {
    return &table[mode];
}

bool function_compares(const function *f) {
    return f->resolve == compare_resolve;
}

bool expr_is_cast(const expr *e) {
    return e->kind == EXPR_CALL && e->function->kernel == cast_kernel;
}

signature signature_of(arena *memory, const expr *const *args, uint32_t count, weir_type result) {
    signature s = {.args = arena_alloc(memory, count, sizeof *s.args), .count = count, .result = result};
    for (uint32_t i = 0; i < count; i++) s.args[i] = args[i]->type;
    return s;
}

bool function_resolve(const function *f, signature *s) {
    if (s->count < f->min_args || s->count > f->max_args) return false;
    bool all_not_null = true;
    for (uint32_t i = 0; i < s->count; i++) all_not_null &= s->args[i].not_null;
    if (!f->resolve(f, s)) return false;
    if (f->style == FUNCTION_SEES_NULLS) s->result.not_null = true;
    if (f->style == FUNCTION_STRICT) {
        bool makes_nulls = s->result.id == WEIR_DECIMAL || f == function_cast(CAST_TRY);
        s->result.not_null = all_not_null && (!makes_nulls || f == function_cast(CAST_ASSIGN));
    }
    return true;
}
