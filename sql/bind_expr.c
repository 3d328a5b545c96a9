/* Gives expressions their types, adds the casts that functions ask for, and folds constants. */
#include "sql/binder.h"

#include "sql/expr/coercion.h"
#include "sql/expr/evaluator.h"
#include "sql/expr/scalar_text.h"
#include "sql/reject.h"

/* Folding keeps each step's result, so a long chain of long strings would take quadratic room. */
#define LONGEST_FOLDED_BYTES 4096
#define TYPES_IN_MESSAGE 8

static bool is_small_literal(const expr *e) {
    return e->kind == EXPR_LITERAL && e->value.size <= LONGEST_FOLDED_BYTES;
}

/* A call that fails stays as it is: it may be in a branch that no row takes. */
static const expr *fold(binder *b, const expr *e) {
    for (uint32_t i = 0; i < e->arg_count; i++)
        if (!is_small_literal(e->args[i])) return e;
    if (type_is_padded(e->type) && e->type.precision > LONGEST_FOLDED_BYTES) return e;
    const expr *value;
    weir_error ignored;
    return evaluate_constant(b->memory, e, b->zone, &value, &ignored) == WEIR_OK ? value : e;
}

weir_status bind_constant(binder *b, const expr *e, weir_sql_pos pos, const expr **out) {
    weir_status status = evaluate_constant(b->memory, e, b->zone, out, b->err);
    if (status != WEIR_OK) b->err->pos = pos;
    return status;
}

const expr *bind_cast(binder *b, const expr *e, weir_type type, cast_mode mode) {
    if (types_equal(e->type, type)) return e;
    if (e->kind == EXPR_LITERAL && e->is_null) return expr_null(b->memory, type);
    if (e->kind == EXPR_LITERAL && cast_changes_nothing(e->type, type)) return expr_literal(b->memory, type, e->value);
    signature s = signature_of(b->memory, &e, 1, type);
    function_resolve(function_cast(mode), &s);
    return fold(b, expr_call(b->memory, function_cast(mode), s.result, &e, 1));
}

/* site is what the user wrote, which for IN, BETWEEN and NULLIF is not the function that gets called. */
static weir_status reject_arguments(binder *b, const function *f, const ast_expr *site, const expr *const *args,
                                    uint32_t count) {
    weir_buffer types = {0};
    for (uint32_t i = 0; i < count && i <= TYPES_IN_MESSAGE; i++)
        weir_buffer_printf(&types, "%s%s", i ? ", " : "",
                           i < TYPES_IN_MESSAGE ? weir_type_name(args[i]->type).text : "...");
    weir_error_set(b->err, site->pos, "cannot apply %s to (%s)", site->kind == AST_CALL ? f->name : site->text,
                   weir_buffer_text(&types));
    bool count_fits = count >= f->min_args && count <= f->max_args;
    weir_hint(b->err, "It takes %s.%s", f->usage, count_fits ? " Convert an operand with CAST." : "");
    weir_buffer_free(&types);
    return WEIR_INVALID;
}

static weir_status call_function(binder *b, const char *name, const ast_expr *site, const expr *const *given,
                                 uint32_t count, const expr **out) {
    const function *f = function_find(name);
    signature s = signature_of(b->memory, given, count, TYPE_OF(WEIR_NULL));
    if (!function_resolve(f, &s)) return reject_arguments(b, f, site, given, count);
    const expr **args = arena_alloc(b->memory, count, sizeof *args);
    for (uint32_t i = 0; i < count; i++) {
        args[i] = bind_cast(b, given[i], s.args[i], CAST_ASSIGN);
        /* A literal that is no date would fail on every row, so say so now. */
        if (given[i]->kind == EXPR_LITERAL) WEIR_TRY(bind_constant(b, args[i], site->pos, &args[i]));
    }
    *out = fold(b, expr_call(b->memory, f, s.result, args, count));
    if ((*out)->node_count <= EXPR_MAX_NODES && (*out)->height < EXPR_MAX_HEIGHT - 1) return WEIR_OK;
    return sql_reject(b->err, site->pos, "Compute a part of it in a subquery.", "the expression is too large");
}

/* A text literal that meets a number is read as a number of its own type, so that n = '1.5' is not n = 1. */
static const expr *meet(binder *b, const expr *e, weir_type other) {
    const expr *number;
    if (e->kind != EXPR_LITERAL || !weir_type_is_text(e->type) || !weir_type_is_numeric(other)) return e;
    return !e->is_null && bind_number(b, scalar_trim(e->value), &number) ? number : e;
}

static weir_status compare(binder *b, const char *name, const ast_expr *site, const expr *left, const expr *right,
                           const expr **out) {
    const expr *args[] = {meet(b, left, right->type), meet(b, right, left->type)};
    return call_function(b, name, site, args, 2, out);
}

/* Whether value = item holds exactly when value has the bytes of *converted. */
static bool convert_item(binder *b, const ast_expr *site, weir_type type, const expr *item, const expr **converted) {
    item = meet(b, item, type);
    if (item->kind != EXPR_LITERAL || item->is_null || weir_type_is_real(type) || weir_type_is_real(item->type))
        return false;
    *converted = item;
    if (types_share_form(item->type, type)) return true;
    if (!weir_type_is_numeric(type) || !weir_type_is_numeric(item->type)) return false;
    *converted = bind_cast(b, item, type, CAST_TRY);
    const expr *pair[] = {*converted, item}, *same;
    return call_function(b, "=", site, pair, 2, &same) == WEIR_OK && !same->is_null && same->value.data[0];
}

/* Constants of the value's own type are searched in order. Each other item is compared on its own. */
static weir_status bind_in(binder *b, const ast_expr *site, const expr *const *args, uint32_t count, const expr **out) {
    const expr **sorted = arena_alloc(b->memory, count, sizeof *sorted);
    const expr **tests = arena_alloc(b->memory, count, sizeof *tests);
    uint32_t sorted_count = 1, test_count = 0;
    sorted[0] = args[0];
    for (uint32_t i = 1; i < count; i++) {
        if (convert_item(b, site, args[0]->type, args[i], &sorted[sorted_count]))
            sorted_count++;
        else
            WEIR_TRY(compare(b, "=", site, args[0], args[i], &tests[test_count++]));
    }
    qsort(sorted + 1, sorted_count - 1, sizeof *sorted, literal_order);
    if (sorted_count > 1) WEIR_TRY(call_function(b, "$IN_SORTED", site, sorted, sorted_count, &tests[test_count++]));
    *out = tests[0];
    return test_count == 1 ? WEIR_OK : call_function(b, "OR", site, tests, test_count, out);
}

static weir_status bind_range(binder *b, const ast_expr *site, const expr *value, const expr *low, const expr *high,
                              const expr **out) {
    const expr *tests[2];
    WEIR_TRY(compare(b, ">=", site, value, low, &tests[0]));
    WEIR_TRY(compare(b, "<=", site, value, high, &tests[1]));
    return call_function(b, "AND", site, tests, 2, out);
}

static weir_status bind_either_range(binder *b, const ast_expr *site, const expr *const *args, const expr **out) {
    const expr *tests[2];
    WEIR_TRY(bind_range(b, site, args[0], args[1], args[2], &tests[0]));
    WEIR_TRY(bind_range(b, site, args[0], args[2], args[1], &tests[1]));
    return call_function(b, "OR", site, tests, 2, out);
}

static weir_status bind_nullif(binder *b, const ast_expr *site, const expr *const *args, const expr **out) {
    if (site->args.count != 2)
        return sql_reject(b->err, site->pos, "Write NULLIF(a, b).", "NULLIF takes two arguments");
    const expr *branches[] = {NULL, expr_null(b->memory, args[0]->type), args[0]};
    WEIR_TRY(compare(b, "=", site, args[0], args[1], &branches[0]));
    return call_function(b, "CASE", site, branches, 3, out);
}

static weir_status bind_written_cast(binder *b, const ast_expr *e, const expr *value, const expr **out) {
    if (!cast_is_allowed(value->type, e->type))
        return sql_reject(b->err, e->pos, "No such conversion exists. One through STRING may do what you want.",
                          "cannot cast %s to %s", weir_type_name(value->type).text, weir_type_name(e->type).text);
    if (e->type.not_null && !value->type.not_null)
        return sql_reject(b->err, e->pos, "Remove NOT NULL, or supply a value with COALESCE.",
                          "cannot cast a value that may be NULL to a NOT NULL type");
    *out = bind_cast(b, value, e->type, e->kind == AST_CAST ? CAST_PLAIN : CAST_TRY);
    return WEIR_OK;
}

static weir_status bind_operation(binder *b, const ast_expr *e, const expr *const *args, const expr **out) {
    switch (e->kind) {
    case AST_CAST:
    case AST_TRY_CAST: return bind_written_cast(b, e, args[0], out);
    case AST_NULLIF: return bind_nullif(b, e, args, out);
    case AST_IN: return bind_in(b, e, args, e->args.count, out);
    case AST_BETWEEN: return bind_range(b, e, args[0], args[1], args[2], out);
    case AST_BETWEEN_SYMMETRIC: return bind_either_range(b, e, args, out);
    default:
        if (function_compares(function_find(e->text))) return compare(b, e->text, e, args[0], args[1], out);
        return call_function(b, e->text, e, args, e->args.count, out);
    }
}

weir_status bind_expr(binder *b, const scope *s, ast_expr *e, const expr **out) {
    if (e->kind == AST_COLUMN) return scope_find(b, s, &e->path, out);
    if (e->kind == AST_NUMBER || e->kind == AST_LITERAL) return bind_literal(b, e, out);
    if (!e->bound) {
        const expr **args = arena_alloc(b->memory, e->args.count, sizeof *args);
        for (uint32_t i = 0; i < e->args.count; i++) WEIR_TRY(bind_expr(b, s, e->args.items[i], &args[i]));
        WEIR_TRY(bind_operation(b, e, args, &e->bound));
    }
    *out = e->bound;
    return WEIR_OK;
}

weir_status bind_condition(binder *b, const scope *s, ast_expr *e, const char *clause, const expr **out) {
    WEIR_TRY(bind_expr(b, s, e, out));
    weir_type type = (*out)->type;
    if (type.id != WEIR_BOOLEAN && type.id != WEIR_NULL)
        return sql_reject(b->err, e->pos, "Compare the value with something, as in n <> 0.",
                          "the condition of %s must be BOOLEAN, not %s", clause, weir_type_name(type).text);
    *out = bind_cast(b, *out, TYPE_OF(WEIR_BOOLEAN), CAST_PLAIN);
    return WEIR_OK;
}
