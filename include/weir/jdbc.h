/* A dialect of the jdbc connector: what sets one database apart from the others that speak its protocol. */
#ifndef WEIR_JDBC_H
#define WEIR_JDBC_H

#include "weir/context.h"

/* A connection. */
typedef struct {
    const weir_context *context;

    /* For start_session to change. */
    const char *end_session;   /* PostgreSQL's protocol: a call that ends the session in a row of pg_stat_activity */
    bool empty_text_is_null;   /* whoever submits a job that writes is warned */
    bool bad_numbers_are_zero; /* text that is no number is cast to 0, so text may not go to an integer column */
} weir_jdbc_session;

/* Appends the first value of the first row to value, if there is one. value may be NULL. */
weir_status weir_jdbc_query(weir_jdbc_session *session, const char *sql, weir_buffer *value, weir_error *err);

typedef struct {
    const char *name; /* quoted */
    bool is_key;
} weir_jdbc_column;

/* The parts from which a statement is put together. */
typedef struct {
    const char *table; /* quoted, with its schema */
    const weir_jdbc_column *columns;
    uint32_t column_count, key_count;
    /* PostgreSQL's protocol: a query that gives the incoming rows, under the columns' names.
     * MySQL's: a VALUES clause, which the statement may hold only once. */
    const char *rows;
    const char *match; /* PostgreSQL's: true where t, a row of the table, has the key of s, an incoming row */
    const char *guard; /* MySQL's: the first assignment for ON DUPLICATE KEY UPDATE. It fails on another key's row. */
} weir_jdbc_statement;

typedef enum { WEIR_JDBC_ALL_COLUMNS, WEIR_JDBC_KEY_COLUMNS, WEIR_JDBC_OTHER_COLUMNS } weir_jdbc_column_set;

/* Appends pattern for each column, with its name in place of every '?', and commas between. */
void weir_jdbc_list_columns(weir_buffer *sql, const weir_jdbc_statement *parts, weir_jdbc_column_set which,
                            const char *pattern);
/* Appends INSERT INTO table (columns) rows. */
void weir_jdbc_insert(weir_buffer *sql, const weir_jdbc_statement *parts);

typedef enum { WEIR_JDBC_POSTGRES, WEIR_JDBC_MYSQL } weir_jdbc_protocol;

typedef struct {
    const char *name;
    weir_jdbc_protocol protocol;
    const char *schemes; /* the words after "jdbc:" that stand for the protocol, as "a|b"; or NULL */
    /* A query, harmless on every server of the protocol, that gives a value on this one alone. */
    const char *detect;
    /* Optional. On each new connection. */
    weir_status (*start_session)(weir_jdbc_session *session, weir_error *err);
    /* Writes a statement that inserts the rows, or updates in place those whose keys are there. No key comes twice. */
    void (*upsert)(weir_buffer *sql, const weir_jdbc_statement *parts);
} weir_jdbc_dialect;

#endif
