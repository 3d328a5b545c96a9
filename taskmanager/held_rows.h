/* Rows that a keyed sink's writer holds back, as state. They are stored by key group, so that at any parallelism they
 * return to the writer that gets their key's later changes. */
#ifndef TASKMANAGER_HELD_ROWS_H
#define TASKMANAGER_HELD_ROWS_H

#include "taskmanager/operator.h"

void held_rows_save(const task_operator *op, const weir_batch *rows, uint64_t checkpoint, weir_buffer *snapshot);
/* Passes them to the operator's `process`. */
weir_status held_rows_restore(task_operator *op, weir_bytes handles, weir_error *err);

#endif
