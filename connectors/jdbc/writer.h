/* A writer that sends changes as they come: it holds them for a moment, and decides when they are flushed. */
#ifndef CONNECTORS_JDBC_WRITER_H
#define CONNECTORS_JDBC_WRITER_H

#include "connectors/jdbc/driver.h"
#include "weir/sink.h"

/* Takes over a bound session. If that has one field more than was declared, it gets the id of the last barrier. */
void *jdbc_writer_new(jdbc_session *session, weir_writer_host *host);
/* All but open. */
extern const weir_writer jdbc_writer_calls;

#endif
