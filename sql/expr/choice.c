/* CASE and COALESCE: each row takes its value from one argument, and the others are not evaluated for it. */
#include "sql/expr/kernels.h"

/* CASE's arguments are condition, result, condition, result, ..., and last the result of ELSE. */
static bool is_condition(const signature *s, uint32_t arg) {
    return arg % 2 == 0 && arg + 1 < s->count;
}

bool case_resolve(const function *f, signature *s) {
    (void)f;
    bool not_null = true;
    s->result = TYPE_OF(WEIR_NULL);
    for (uint32_t i = 0; i < s->count; i++) {
        if (is_condition(s, i)) {
            if (s->args[i].id != WEIR_BOOLEAN && s->args[i].id != WEIR_NULL) return false;
        } else {
            if (!types_of_branches(s->memory, s->result, s->args[i], &s->result)) return false;
            not_null &= s->args[i].not_null;
        }
    }
    for (uint32_t i = 0; i < s->count; i++) s->args[i] = is_condition(s, i) ? TYPE_OF(WEIR_BOOLEAN) : s->result;
    s->result.not_null = not_null;
    return s->count % 2 == 1;
}

bool coalesce_resolve(const function *f, signature *s) {
    (void)f;
    bool not_null = false;
    s->result = TYPE_OF(WEIR_NULL);
    for (uint32_t i = 0; i < s->count; i++) {
        if (!types_common(s->memory, s->result, s->args[i], &s->result)) return false;
        not_null |= s->args[i].not_null;
    }
    for (uint32_t i = 0; i < s->count; i++) s->args[i] = s->result;
    s->result.not_null = not_null;
    return true;
}

/* Makes an argument's values the result at these positions. */
static weir_status take(call *c, uint32_t arg, const uint32_t *positions, uint32_t count) {
    if (!count) return WEIR_OK;
    vector v;
    WEIR_TRY(call_evaluate(c, arg, positions, count, &v));
    for (uint32_t i = 0; i < count; i++) c->result_rows[positions[i]] = c->out->length + i;
    if (vector_gather(c->out, &v, count)) return WEIR_OK;
    for (uint32_t i = 0; i < count; i++) WEIR_TRY(call_reject_size(c, positions[i]));
    return WEIR_OK;
}

weir_status case_kernel(call *c) {
    uint32_t *open = call_positions(c, 0), *chosen = call_positions(c, 1), open_count = c->count;
    for (uint32_t arg = 0; arg + 1 < c->arg_count && open_count; arg += 2) {
        vector condition;
        WEIR_TRY(call_evaluate(c, arg, open, open_count, &condition));
        uint32_t chosen_count = 0, still_open = 0;
        for (uint32_t i = 0; i < open_count; i++) {
            if (vector_is_true(&condition, i))
                chosen[chosen_count++] = open[i];
            else
                open[still_open++] = open[i];
        }
        open_count = still_open;
        WEIR_TRY(take(c, arg + 1, chosen, chosen_count));
    }
    return take(c, c->arg_count - 1, open, open_count);
}

weir_status coalesce_kernel(call *c) {
    uint32_t *open = call_positions(c, 0), open_count = c->count;
    for (uint32_t arg = 0; arg < c->arg_count && open_count; arg++) {
        WEIR_TRY(take(c, arg, open, open_count));
        uint32_t still_open = 0;
        for (uint32_t i = 0; i < open_count; i++)
            if (weir_column_is_null(c->out, c->result_rows[open[i]])) open[still_open++] = open[i];
        open_count = still_open;
    }
    return WEIR_OK;
}
