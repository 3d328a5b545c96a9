/* The source behind GRAPH_VALUES: one split, read whole, of rows that the planner computed. */
#ifndef COMMON_VALUES_SOURCE_H
#define COMMON_VALUES_SOURCE_H

#include "weir/source.h"

extern const weir_source values_source;

#endif
