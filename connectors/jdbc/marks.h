/* The bookkeeping of exactly-once appends. The table weir_commits, beside the target, has a row for each writer, which
 * says how far its rows are in the target. It moves in the transaction that writes them. */
#ifndef CONNECTORS_JDBC_MARKS_H
#define CONNECTORS_JDBC_MARKS_H

#include "connectors/jdbc/driver.h"

/* All committables of earlier checkpoints are in the target, and so many rows of this one's. */
typedef struct {
    uint64_t checkpoint, rows;
} jdbc_mark;

/* Whether the sink appends, and has not been told to make do with at-least-once. */
bool jdbc_marks_are_wanted(const weir_table *table);
/* Warns, or fails if the user demands exactly-once, where marks cannot be kept. Writes nothing. */
weir_status jdbc_marks_check(jdbc_session *session, weir_error *err);
/* Before an attempt, with all that its checkpoint holds in the target: gives each writer a mark, where it can. */
weir_status jdbc_marks_prepare(jdbc_session *session, weir_error *err);
weir_status jdbc_marks_remove(jdbc_session *session, weir_error *err);

weir_status jdbc_mark_read(jdbc_session *session, uint32_t subtask, jdbc_mark *mark, bool *found, weir_error *err);
/* Within a transaction. Fails unless the mark stands at `from`. */
weir_status jdbc_mark_move(jdbc_session *session, uint32_t subtask, jdbc_mark from, jdbc_mark to, weir_error *err);

#endif
