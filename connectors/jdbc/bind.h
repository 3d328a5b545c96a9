/* Matches the declared table to the one that is written, and says what to do where they do not fit. */
#ifndef CONNECTORS_JDBC_BIND_H
#define CONNECTORS_JDBC_BIND_H

#include "connectors/jdbc/session.h"

/* Ties each field of a described session to a column that can take it. */
weir_status jdbc_bind_columns(jdbc_session *session, bool warn, weir_error *err);
/* After that: finds the key's index, and makes the session ready to write. */
weir_status jdbc_bind_writing(jdbc_session *session, bool warn, weir_error *err);
/* The statement parts that every driver has. */
weir_jdbc_statement jdbc_statement_parts(jdbc_session *session);
/* The fields' quoted columns, with commas between. */
const char *jdbc_list_fields(jdbc_session *session, weir_key fields);

/* Refuses values that the server would alter without a word. */
weir_status jdbc_check_values(jdbc_session *session, fold_rows rows, weir_key fields, weir_error *err);
/* Notes a refusal, and returns WEIR_INVALID. field may be -1. */
weir_status jdbc_refuse(jdbc_session *session, jdbc_refusal refusal, int32_t field);

#endif
