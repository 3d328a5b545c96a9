/* Opening a session, and what readers and writers both do with one. */
#ifndef CONNECTORS_JDBC_SESSION_H
#define CONNECTORS_JDBC_SESSION_H

#include "connectors/jdbc/driver.h"

/* Give *out to jdbc_disconnect whether or not this succeeds. */
weir_status jdbc_connect(const weir_context *context, jdbc_use use, jdbc_session **out, weir_error *err);
void jdbc_disconnect(jdbc_session *session);
/* Describes the table that the script names, and makes room to bind the declared rows to it. */
weir_status jdbc_describe(jdbc_session *session, weir_error *err);
/* Replaces the schema that is to be bound. */
void jdbc_set_schema(jdbc_session *session, weir_schema schema);
/* Finds the column that a declared name means. */
weir_status jdbc_find_column(const jdbc_session *session, const char *name, uint32_t *column, weir_error *err);
/* privileges are separated by ", ". */
weir_status jdbc_require(jdbc_session *session, const char *privileges, weir_error *err);

/* value is as for weir_jdbc_query. */
weir_status jdbc_execute(jdbc_session *session, weir_buffer *value, weir_error *err, const char *format, ...)
    WEIR_PRINTF(4, 5);
weir_status jdbc_has_sibling(jdbc_session *session, const char *name, bool *out, weir_error *err);

/* Says which table a failure is about, and points at its URL. Returns status. */
weir_status jdbc_blame_url(const weir_context *context, weir_status status, weir_error *err);
/* 'connection.max-retry-timeout'. */
int jdbc_connect_timeout_ms(const weir_context *context);

static inline const jdbc_column *jdbc_column_of(const jdbc_session *session, uint32_t field) {
    return &session->table.columns[session->bound[field]];
}

#endif
