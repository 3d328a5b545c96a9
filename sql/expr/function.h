/* Functions and operators. Each is a row of the table in functions.c: a rule for its types, and a kernel. */
#ifndef SQL_EXPR_FUNCTION_H
#define SQL_EXPR_FUNCTION_H

#include "sql/expr/expr.h"

#define FUNCTION_ANY_COUNT UINT32_MAX

typedef struct {
    weir_type *args; /* given; resolve changes them to those that the kernel wants, and the binder adds the casts */
    uint32_t count;
    weir_type result; /* resolve sets it, except for a cast, whose target is given here */
} signature;

typedef enum {
    FUNCTION_STRICT,      /* NULL if any argument is. The kernel sees no such row. */
    FUNCTION_SEES_NULLS,  /* never NULL */
    FUNCTION_CONDITIONAL, /* the kernel evaluates each argument itself, only for the rows that need it */
} function_style;

struct call;

typedef struct function {
    const char *name; /* stored in job records. One that starts with '$' cannot be written in a script. */
    const char *alias;
    const char *usage; /* for error messages: "MOD(exact number, exact number)" */
    uint32_t min_args, max_args;
    function_style style;
    int variant; /* tells apart the rows that share a kernel */
    /* False if the function takes no such arguments. Resolving its own output changes nothing. */
    bool (*resolve)(const struct function *f, signature *s);
    weir_status (*kernel)(struct call *c);
} function;

/* By name or alias, in any letter case. NULL if there is none. */
const function *function_find(const char *name);
/* NULL past the last. */
const function *function_at(uint32_t index);
signature signature_of(arena *memory, const expr *const *args, uint32_t count, weir_type result);
/* Checks the number of arguments, resolves, and works out whether the result can be NULL. */
bool function_resolve(const function *f, signature *s);

/* What a cast does with a value that it cannot convert. */
typedef enum {
    CAST_PLAIN,  /* fails, but a DECIMAL that overflows is NULL */
    CAST_TRY,    /* NULL */
    CAST_ASSIGN, /* always fails: a cast that the user never asked for must not lose a value */
} cast_mode;

const function *function_cast(cast_mode mode);
bool function_compares(const function *f);
bool expr_is_cast(const expr *e);
/* Orders two literals of one type that are not NULL, as $IN_SORTED needs its list. For qsort. */
int literal_order(const void *a, const void *b);

#endif
