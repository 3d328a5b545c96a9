/* How the JDBC connectors reach a database. A driver wraps one client library, and a dialect holds what sets one
 * database apart from the others that its driver reaches. A new database is one file that defines a jdbc_dialect, and
 * its line in dialects.c. */
#ifndef CONNECTORS_JDBC_DIALECT_H
#define CONNECTORS_JDBC_DIALECT_H

#include "connectors/shared/fold.h"
#include "weir/context.h"

typedef struct jdbc_driver jdbc_driver;
typedef struct jdbc_dialect jdbc_dialect;

/* Why a call last returned WEIR_INVALID. */
typedef enum {
    JDBC_BAD_STATEMENT, /* whatever the rows: the table or a column is gone */
    JDBC_BAD_VALUE,     /* some row is wrong in itself */
    JDBC_CONFLICT,      /* some row clashes with another, which may yet change */
} jdbc_refusal;

/* A connection. Each driver's own session begins with one of these. */
typedef struct {
    const weir_context *context;
    const jdbc_driver *driver;
    const jdbc_dialect *dialect;
    jdbc_refusal refusal;

    /* Set by the dialect's start_session. */
    const char *end_session; /* an SQL call that ends another session, given its row in the list of sessions */
    bool empty_text_is_null;
    bool bad_numbers_are_zero; /* text that is no number is cast to 0 */

    /* Set by the driver's bind. */
    const char *table;  /* quoted, with its schema */
    bool single_writer; /* changes to different keys may depend on each other's order */
    bool loads;         /* start_load may be tried */
} jdbc_session;

struct jdbc_driver {
    bool (*takes_url)(const char *url);
    /* Touches no server. */
    weir_status (*check_url)(const weir_context *context, weir_error *err);
    /* Sets *out, for disconnect, whether or not it succeeds. */
    weir_status (*connect)(const weir_context *context, jdbc_session **out, weir_error *err);
    void (*disconnect)(jdbc_session *session);
    /* Appends the first value of the first row to value, if there is one. value may be NULL. */
    weir_status (*query)(jdbc_session *session, const char *sql, weir_buffer *value, weir_error *err);
    /* Returns once no older attempt's session is left. Fails if a newer attempt has one. */
    weir_status (*fence)(jdbc_session *session, weir_error *err);
    /* Finds the table and makes sure that it can take the declared rows. All calls below need this first. */
    weir_status (*bind)(jdbc_session *session, bool warn, weir_error *err);

    /* These take at least one row, and no key twice. In a table without a key, upsert only inserts. */
    weir_status (*remove)(jdbc_session *session, fold_rows rows, weir_error *err);
    weir_status (*upsert)(jdbc_session *session, fold_rows rows, weir_error *err);
    /* The fastest way in, which fails on a key that is there. The server works on until finish_load, and no other call
     * may come between. */
    weir_status (*start_load)(jdbc_session *session, fold_rows rows, weir_error *err);
    weir_status (*finish_load)(jdbc_session *session, weir_error *err);
    /* Once a single row has been refused and its transaction rolled back: appends the columns at fault, if it can
     * tell, as a phrase. */
    void (*blame)(jdbc_session *session, fold_rows row, weir_buffer *out);
};

typedef struct {
    const char *name; /* quoted */
    bool is_key;
} jdbc_column;

/* The parts from which statements are put together. */
typedef struct {
    const char *table;
    const jdbc_column *columns;
    uint32_t column_count, key_count;
    const char *rows;  /* a query that gives the incoming rows, under the columns' names */
    const char *match; /* true where t, a row of the table, has the key of s, an incoming row */
} jdbc_statement;

struct jdbc_dialect {
    const jdbc_driver *driver;
    /* A query, harmless on all of the driver's servers, that gives a value on this one alone. NULL takes any. */
    const char *detect;
    weir_status (*start_session)(jdbc_session *session, weir_error *err);
    /* Writes a statement that inserts the rows, or updates in place those whose keys are there. */
    void (*upsert)(weir_buffer *sql, const jdbc_statement *parts);
};

extern const jdbc_dialect jdbc_opengauss, jdbc_postgresql;

typedef enum { JDBC_ALL_COLUMNS, JDBC_KEY_COLUMNS, JDBC_OTHER_COLUMNS } jdbc_column_set;

/* Appends pattern for each column, with its name in place of every '?', and commas between. */
void jdbc_list_columns(weir_buffer *sql, const jdbc_statement *parts, jdbc_column_set which, const char *pattern);
/* Appends INSERT INTO table (columns) rows. */
void jdbc_insert(weir_buffer *sql, const jdbc_statement *parts);

/* The driver for the table's URL, or an error that says which databases there are. */
weir_status jdbc_find_driver(const weir_context *context, const jdbc_driver **out, weir_error *err);
/* Connects and starts a session in `dialect`, or if that is NULL in the one that the server turns out to speak.
 * Give *out to jdbc_disconnect whether or not this succeeds. */
weir_status jdbc_connect(const weir_context *context, const jdbc_dialect *dialect, jdbc_session **out, weir_error *err);
void jdbc_disconnect(jdbc_session *session);
/* Where an error about the URL should point. Nowhere if it may hold a password, since errors quote the script. */
weir_sql_pos jdbc_url_pos(const weir_context *context);

#endif
