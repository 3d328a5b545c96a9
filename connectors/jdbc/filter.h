/* A query's filter in the server's SQL. The engine filters again, so the server may give more rows, but never fewer. */
#ifndef CONNECTORS_JDBC_FILTER_H
#define CONNECTORS_JDBC_FILTER_H

#include "connectors/jdbc/driver.h"

/* Appends a condition, or nothing. Returns whether it passes just the rows that the filter does. */
bool jdbc_write_filter(weir_buffer *sql, jdbc_session *session, const weir_filter *filter);

#endif
