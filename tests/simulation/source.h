/* The connector 'numbers': the rows 0 to ROWS - 1, in splits that readers take in turn. */
#ifndef TESTS_SIMULATION_SOURCE_H
#define TESTS_SIMULATION_SOURCE_H

#include "weir/connector.h"

enum { SPLITS = 8, SPLIT_ROWS = 8, ROWS = SPLITS * SPLIT_ROWS };

extern const weir_connector numbers_connector;

/* Requires that each split is in one place in a checkpoint. Returns the rows that come before it, one bit each. */
uint64_t source_rows_before(weir_bytes handles);

#endif
