/* The type rules and kernels behind the function table, and what a kernel works with. */
#ifndef SQL_EXPR_KERNELS_H
#define SQL_EXPR_KERNELS_H

#include "sql/expr/coercion.h"
#include "sql/expr/evaluator.h"
#include "sql/expr/function.h"

/* One run of a kernel, over `count` positions. It appends one value for each to out, in order. */
typedef struct call {
    int variant;
    weir_type type;
    const vector *args; /* unset for a CONDITIONAL function */
    uint32_t arg_count;
    uint32_t count;
    weir_column *out;
    weir_buffer *scratch;
    const weir_zone *zone;

    /* A CONDITIONAL kernel may append in any order, and says here which row of out each position got. */
    uint32_t *result_rows;

    const uint32_t *input_rows; /* the batch's row at each position */
    struct frame *frame;
    struct evaluator *evaluator;
} call;

/* The value at position i cannot be computed. Either fails the run, or appends a NULL so that the kernel goes on. */
weir_status call_reject(call *c, uint32_t i, const char *hint, const char *format, ...) WEIR_PRINTF(4, 5);
/* Whether out can take a text or binary value of this size. If not, use call_reject_size. */
bool call_has_room(const call *c, size_t size_bytes);
weir_status call_reject_size(call *c, uint32_t i);

/* For CONDITIONAL kernels. Evaluates an argument at the listed positions: out has one value for each of them. */
weir_status call_evaluate(call *c, uint32_t arg, const uint32_t *positions, uint32_t count, vector *out);
/* One of two lists with room for c->count positions. It starts out holding all of them. */
uint32_t *call_positions(call *c, uint32_t which);

/* arithmetic.c: the variant is a weir_arithmetic, or for a sign whether it negates. */
bool arithmetic_resolve(const function *f, signature *s);
weir_status arithmetic_kernel(call *c);
bool sign_resolve(const function *f, signature *s);
weir_status sign_kernel(call *c);

/* compare.c: the variant is the set of outcomes that make the result true. */
enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_NONE = 8 /* NaN, or only one side NULL */ };
bool compare_resolve(const function *f, signature *s);
weir_status compare_kernel(call *c);
weir_status distinct_kernel(call *c);
bool in_sorted_resolve(const function *f, signature *s);
weir_status in_sorted_kernel(call *c);

/* logic.c: the variant is a set of truth values: those that pass a test, or the one that decides an AND or OR. */
enum { TRUTH_FALSE = 1, TRUTH_TRUE = 2, TRUTH_NULL = 4 };
bool logic_resolve(const function *f, signature *s);
weir_status not_kernel(call *c);
weir_status connective_kernel(call *c);
weir_status truth_test_kernel(call *c);
bool null_test_resolve(const function *f, signature *s);
weir_status null_test_kernel(call *c);

/* choice.c */
bool case_resolve(const function *f, signature *s);
weir_status case_kernel(call *c);
bool coalesce_resolve(const function *f, signature *s);
weir_status coalesce_kernel(call *c);

/* strings.c */
enum { CONCAT_FUNCTION, CONCAT_OPERATOR };
enum { LETTERS_LOWER, LETTERS_UPPER };
bool signature_wants_text(signature *s);
bool concat_resolve(const function *f, signature *s);
weir_status concat_kernel(call *c);
bool length_resolve(const function *f, signature *s);
weir_status length_kernel(call *c);
bool letter_case_resolve(const function *f, signature *s);
weir_status letter_case_kernel(call *c);

/* like.c */
bool like_resolve(const function *f, signature *s);
weir_status like_kernel(call *c);

/* cast.c: the variant is a cast_mode. */
bool cast_resolve(const function *f, signature *s);
weir_status cast_kernel(call *c);

#endif
