/* What a script may ask for. These keep the recursion of parser and binder, and their lists, within bounds.
 * docs/sql.md states them. */
#ifndef SQL_BOUNDS_H
#define SQL_BOUNDS_H

#define SQL_MAX_NESTING 100 /* parentheses, calls, subqueries and prefix operators within one another */
#define SQL_MAX_HEIGHT 1000 /* levels of one expression: each operator of a + b + c + ... adds one */
#define SQL_MAX_COLUMNS 4096
#define SQL_MAX_OPTIONS 1000
#define SQL_MAX_NAME_BYTES 512
#define SQL_MAX_JOBS 10000

#endif
