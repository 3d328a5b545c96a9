/* Functions and operators. Each is a row of one table: a rule for its types, a kernel, and its line in the reference.
 * The table has a section in each file of functions, and functions.c lists the sections. */
#ifndef SQL_EXPR_FUNCTION_H
#define SQL_EXPR_FUNCTION_H

#include "sql/expr/expr.h"

#define FUNCTION_ANY_COUNT UINT32_MAX

typedef struct {
    weir_type *args; /* given; resolve changes them to those that the kernel wants, and the binder adds the casts */
    uint32_t count;
    weir_type result;         /* resolve sets it, except for a cast, whose target is given here */
    const expr *const *given; /* for a result whose type depends on a constant */
    arena *memory;
    const char *problem; /* resolve may say why it refuses, as a phrase */
} signature;

typedef enum {
    FUNCTION_STRICT,      /* NULL if any argument is. The kernel sees no such row. */
    FUNCTION_SEES_NULLS,  /* the kernel sees all rows */
    FUNCTION_CONDITIONAL, /* the kernel evaluates each argument itself, only for the rows that need it */
} function_style;

struct call;

typedef struct function {
    const char *name; /* stored in job records. One that starts with '$' cannot be written in a script. */
    const char *alias;
    const char *usage; /* "MOD(a, b)". A script can call by name only a row whose usage starts so. */
    const char *doc;   /* a sentence; NULL leaves the row out of the reference */
    /* A letter for each argument: T text, Y bytes, X either, I integer, N number, D number as DOUBLE, B BOOLEAN,
     * S timestamp, W date or time, A ARRAY, M MAP, ? anything. Those after a | are optional, and a * repeats the last.
     * The result, which is then taken to be nullable, is of type `gives` unless resolve says otherwise. */
    const char *takes;
    weir_type gives;
    uint32_t min_args, max_args; /* for a row without `takes` */
    bool is_volatile;
    function_style style;
    int variant; /* tells apart the rows that share a kernel */
    /* False if the function takes no such arguments. Resolving its own output changes nothing. */
    bool (*resolve)(const struct function *f, signature *s);
    weir_status (*kernel)(struct call *c);
} function;

typedef struct {
    const char *title;
    const function *rows; /* up to {0} */
} function_section;

/* By name or alias, in any letter case. NULL if there is none. */
const function *function_find(const char *name);
/* The next row of the same name, for other types of arguments. NULL if there is none. */
const function *function_overload(const function *f);
/* NULL past the last. */
const function_section *function_section_at(uint32_t index);
bool function_is_callable(const function *f);
bool function_takes_count(const function *f, uint32_t count);
/* Whether it reads the clock, and stands still in batch mode. */
bool function_is_query_clock(const function *f);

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
/* The units of EXTRACT, FLOOR, TIMESTAMPADD and the like, which get them as text. Up to NULL. */
extern const char *const function_time_units[];
/* Orders two literals of one type that are not NULL, as $IN_SORTED needs its list. For qsort. */
int literal_order(const void *a, const void *b);

#endif
