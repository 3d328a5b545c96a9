/* Three-valued logic: AND, OR, NOT and the IS tests. */
#include "sql/expr/kernels.h"

static int truth_at(const vector *v, uint32_t i) {
    return vector_is_null(v, i) ? TRUTH_NULL : vector_int(v, i) ? TRUTH_TRUE : TRUTH_FALSE;
}

bool logic_resolve(const function *f, signature *s) {
    (void)f;
    s->result = (weir_type){.id = WEIR_BOOLEAN, .not_null = true};
    for (weir_type *arg = s->args; arg < s->args + s->count; arg++) {
        if (arg->id != WEIR_BOOLEAN && arg->id != WEIR_NULL) return false;
        arg->id = WEIR_BOOLEAN;
        s->result.not_null &= arg->not_null;
    }
    return true;
}

weir_status not_kernel(call *c) {
    for (uint32_t i = 0; i < c->count; i++) weir_column_append_int(c->out, !vector_int(&c->args[0], i));
    return WEIR_OK;
}

/* Goes from left to right, and evaluates an argument only where none before it has decided the result. */
weir_status connective_kernel(call *c) {
    enum { ROW_UNDECIDED, ROW_DECIDED, ROW_NULL };
    weir_column_append_int(c->out, c->variant != TRUTH_TRUE);
    weir_column_append_int(c->out, c->variant == TRUTH_TRUE);
    weir_column_append_null(c->out);
    for (uint32_t i = 0; i < c->count; i++) c->result_rows[i] = ROW_UNDECIDED;

    uint32_t *open = call_positions(c, 0), open_count = c->count;
    for (uint32_t arg = 0; arg < c->arg_count && open_count; arg++) {
        vector v;
        WEIR_TRY(call_evaluate(c, arg, open, open_count, &v));
        uint32_t still_open = 0;
        for (uint32_t i = 0; i < open_count; i++) {
            int truth = truth_at(&v, i);
            if (truth == c->variant) {
                c->result_rows[open[i]] = ROW_DECIDED;
                continue;
            }
            if (truth == TRUTH_NULL) c->result_rows[open[i]] = ROW_NULL;
            open[still_open++] = open[i];
        }
        open_count = still_open;
    }
    return WEIR_OK;
}

weir_status truth_test_kernel(call *c) {
    for (uint32_t i = 0; i < c->count; i++) weir_column_append_int(c->out, truth_at(&c->args[0], i) == c->variant);
    return WEIR_OK;
}

bool null_test_resolve(const function *f, signature *s) {
    (void)f;
    s->result = TYPE_OF(WEIR_BOOLEAN);
    return true;
}

weir_status null_test_kernel(call *c) {
    for (uint32_t i = 0; i < c->count; i++) weir_column_append_int(c->out, vector_is_null(&c->args[0], i));
    return WEIR_OK;
}
