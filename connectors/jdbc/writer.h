/* A subtask's writer: holds changes, and decides when they are flushed. Its calls fill a weir_writer. */
#ifndef CONNECTORS_JDBC_WRITER_H
#define CONNECTORS_JDBC_WRITER_H

#include "connectors/jdbc/dialect.h"

/* Takes over a bound session. */
void *jdbc_writer_new(jdbc_session *session);
weir_status jdbc_writer_write(void *writer, const weir_batch *rows, weir_error *err);
weir_status jdbc_writer_idle(void *writer, int *again_in_ms, weir_error *err);
weir_status jdbc_writer_prepare_commit(void *writer, uint64_t checkpoint, weir_buffer *committable, weir_error *err);
void jdbc_writer_close(void *writer);

#endif
