/* What the driver's files share. Most of the functions are members of jdbc_driver, and are described there. */
#ifndef CONNECTORS_JDBC_LIBPQ_SESSION_H
#define CONNECTORS_JDBC_LIBPQ_SESSION_H

#include "connectors/jdbc/dialect.h"
#include "connectors/postgres/catalog.h"

typedef struct {
    jdbc_session base;
    pg_client client;
    pg_table table;

    arena memory; /* owns the arrays and statements below */
    /* One of each for every declared column. */
    const pg_column **columns;
    pg_conversion *conversions;
    weir_key all_columns;
    int32_t leading_column; /* the number of the first column in the key's index */
    bool merges_keys;       /* the table may hold two of the job's keys equal */

    /* Parameters are arrays, one for each column in upsert_sql, and one for each of the key's in the other two. */
    const char *upsert_sql, *delete_sql, *lookalike_sql, *copy_sql;
    weir_buffer encoded;
    const pg_column *refused_column; /* if the last refusal was the driver's own */
} libpq_session;

/* What other sessions see this one as. The caller frees it. */
char *libpq_session_name(const weir_context *context);
weir_status libpq_fence(jdbc_session *base, weir_error *err);

weir_status libpq_bind(jdbc_session *base, bool warn, weir_error *err);
/* Once the columns are bound. */
void libpq_make_statements(libpq_session *session);

/* Notes the kind of a server's refusal in the session, and returns status. */
weir_status libpq_outcome(libpq_session *session, weir_status status);
weir_status libpq_remove(jdbc_session *base, fold_rows rows, weir_error *err);
weir_status libpq_upsert(jdbc_session *base, fold_rows rows, weir_error *err);
weir_status libpq_start_load(jdbc_session *base, fold_rows rows, weir_error *err);
weir_status libpq_finish_load(jdbc_session *base, weir_error *err);
void libpq_blame(jdbc_session *base, fold_rows row, weir_buffer *out);

#endif
