/* The logical plan: what a statement means, with names and types resolved, before it becomes a job graph.
 * Ownership: all of it lives in the binder's arena. */
#ifndef SQL_PLAN_H
#define SQL_PLAN_H

#include "sql/catalog_object.h"
#include "sql/expr/program.h"
#include "weir/connector.h"

/* A table whose connector has checked its options. */
typedef struct table_use {
    full_name name;
    const weir_connector *connector;
    weir_table table; /* binder_free frees its options */
    const char *operator_id;
    uint32_t parallelism; /* 0: the job's */
    weir_source_traits source_traits;
    weir_sink_traits sink_traits;
    const expr *watermark;  /* of a source, over table.schema; or NULL */
    const expr **constants; /* of a sink: see bind_partition */
    bool writes, accepted;  /* the second: by its connector */
    struct table_use *next;
} table_use;

typedef enum {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_CALC,        /* filters and projects */
    PLAN_MATERIALIZE, /* turns changes into upserts by the sink's key */
    PLAN_LIMIT,
    PLAN_UNION,  /* its branches are CALCs with its schema */
    PLAN_UNNEST, /* as GRAPH_UNNEST */
    PLAN_SINK,
    PLAN_RESULT,
} plan_kind;

/* A table, view or WITH name that is read twice is one node with two consumers. */
typedef struct plan_node { // NOLINT(clang-analyzer-optin.performance.Padding): members stand by their use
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
    bool keeps_empty; /* UNNEST */
    const struct plan_node **branches;
    uint32_t branch_count;

    /* Of all that lies below it, with a shared node counted for each consumer. */
    uint64_t size_below, source_count;
    uint32_t depth;
} plan_node;

/* A node that passes on its input's columns and properties until the caller changes them. input may be NULL. */
plan_node *plan_new(arena *memory, plan_kind kind, const plan_node *input);
/* A CALC that passes on its input's columns, with room for `extra` more. */
plan_node *plan_project(arena *memory, const plan_node *input, uint32_t extra);
void plan_add_branch(arena *memory, plan_node *node, const plan_node *branch);
/* As SQL_MAX_PLAN_SIZE counts it. */
uint64_t plan_size(const plan_node *node);
/* Works out a CALC's unique keys from its input's and its columns. */
void plan_derive_keys(arena *memory, plan_node *calc);
/* Whether some unique key lies within these columns or, with `exactly`, consists of them. */
bool plan_has_key_in(const plan_node *node, weir_key columns, bool exactly);
/* Whether a CALC may leave out a row. */
bool plan_drops_rows(const plan_node *calc);
/* For each column, whether it derives from metadata or the clock, and so may differ between a row and its retraction.
 */
bool *plan_find_metadata(arena *memory, const plan_node *node);

#endif
