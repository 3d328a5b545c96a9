/* The logical plan: what a statement means, with names and types resolved, before it becomes a job graph.
 * Ownership: all of it lives in the binder's arena. */
#ifndef SQL_PLAN_H
#define SQL_PLAN_H

#include "sql/expr/program.h"
#include "weir/connector.h"

/* A table whose connector has checked its options. */
typedef struct table_use {
    const weir_connector *connector;
    weir_table table; /* binder_free frees its options */
    const char *operator_id;
    uint32_t parallelism; /* 0: the job's */
    weir_source_traits source_traits;
    weir_sink_traits sink_traits;
    bool writes, accepted; /* the second: by its connector */
    struct table_use *next;
} table_use;

typedef enum {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_CALC,        /* filters and projects */
    PLAN_MATERIALIZE, /* turns changes into upserts by the sink's key */
    PLAN_LIMIT,
    PLAN_SINK,
    PLAN_RESULT,
} plan_kind;

typedef struct plan_node {
    plan_kind kind;
    weir_schema schema;
    weir_sql_pos *positions; /* where each column comes from in the script */
    const struct plan_node *input;

    bool bounded;
    bool updating; /* the changelog mode: whether rows other than INSERT may come */
    /* Sets of columns that no two live rows share. A change that keeps one is an update of that key. */
    weir_key *unique_keys;
    uint32_t unique_key_count;

    const table_use *use; /* SCAN, MATERIALIZE and SINK; for a CALC, the sink that it feeds, if any */

    const expr **values; /* VALUES: literals, row after row */
    uint32_t row_count;

    const expr *filter;      /* CALC, or NULL */
    program_column *columns; /* CALC */

    uint64_t limit;
} plan_node;

/* A node that passes on its input's columns and properties until the caller changes them. input may be NULL. */
plan_node *plan_new(arena *memory, plan_kind kind, const plan_node *input);
/* Works out a CALC's unique keys from its input's and its columns. */
void plan_derive_keys(arena *memory, plan_node *calc);
/* Whether some unique key lies within these columns or, with `exactly`, consists of them. */
bool plan_has_key_in(const plan_node *node, weir_key columns, bool exactly);
/* Whether a CALC may leave out a row. */
bool plan_drops_rows(const plan_node *calc);
/* For each column, whether it derives from metadata, and so may differ between a row and its retraction. */
bool *plan_find_metadata(arena *memory, const plan_node *node);

#endif
