/* Puts as much as it can of a query's conditions into the form that sources take. */
#ifndef SQL_PUSHDOWN_H
#define SQL_PUSHDOWN_H

#include "sql/plan.h"

/* For the CALCs from `top` down to their SCAN, whose columns lie at `positions` in what the source emits. NULL if
 * there is nothing to push. *whole tells whether the rows that pass it are just those that come out of top. */
const weir_filter *pushdown_filter(arena *memory, const plan_node *top, const uint32_t *positions, bool *whole);

#endif
