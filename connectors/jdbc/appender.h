/* A writer that appends each row exactly once. Its rows are its committables, so they reach the table only when a
 * checkpoint holds them, and the marks tell which have. */
#ifndef CONNECTORS_JDBC_APPENDER_H
#define CONNECTORS_JDBC_APPENDER_H

#include "connectors/jdbc/marks.h"
#include "weir/sink.h"

/* Takes over a bound session. mark is where the subtask's stands. */
void *jdbc_appender_new(jdbc_session *session, weir_writer_host *host, jdbc_mark mark);
/* All but open. */
extern const weir_writer jdbc_appender_calls;
/* Writes what the table lacks of any subtasks' committables, through a bound session. */
weir_status jdbc_append_restored(jdbc_session *session, const weir_committable *committables, uint32_t count,
                                 weir_error *err);

#endif
