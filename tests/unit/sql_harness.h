/* Compiles scripts against a connector whose traits are its options, and runs their calcs without a cluster.
 *
 *   'connector' = 'fake', 'updating' / 'bounded' / 'projects' (source), 'mode' / 'overwrites' / 'single' (sink)
 *
 * What the functions return is valid until the next call of any of them. */
#ifndef TESTS_UNIT_SQL_HARNESS_H
#define TESTS_UNIT_SQL_HARNESS_H

#include "sql/session.h"
#include "unit.h"

/* The script's last job, after a trip through its encoding. Fails the test if the script is rejected. */
const graph *sql_plan(const char *script);
/* The error as the user sees it, or "" if the script is accepted. */
const char *sql_error(const char *script);
/* Runs a query over VALUES: "1,a|2,NULL", or "error: ..." if it is rejected or fails. */
const char *sql_rows(const char *script);
/* The types of a query's columns: "INT|STRING". */
const char *sql_types(const char *script);
/* Runs a job's calcs on the rows of the query `input`, which get the kinds of `kinds`: I, B(efore), A(fter), D or R.
 * Gives "+I 1,a|-D 2,b", or "error: ...". */
const char *sql_changes(const char *script, const char *input, const char *kinds);
/* A group teardown for cmocka. */
int sql_teardown(void **state);

#define assert_rows(script, rows) assert_string_equal(sql_rows(script), rows)
#define assert_rejected(script, part) assert_contains(sql_error(script), part)

#endif
