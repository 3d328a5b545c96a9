/* Turns a logical plan into a job graph: drops unused columns, and chooses exchanges and what sources must emit. */
#ifndef SQL_PLANNER_H
#define SQL_PLANNER_H

#include "common/graph.h"
#include "sql/plan.h"

/* The graph holds copies of all it needs. settings names the time zone. */
graph planner_build(const plan_node *root, const weir_options *settings);

#endif
