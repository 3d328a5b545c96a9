/* A savepoint: one checkpoint of a job, in a file that needs nothing else. Its committables have all been committed,
 * and so are left out. It holds no plan, and so no passwords. */
#ifndef COMMON_SAVEPOINT_H
#define COMMON_SAVEPOINT_H

#include "common/graph.h"

#define SAVEPOINT_FORMAT 1
/* It travels as one message. */
#define SAVEPOINT_MAX_BYTES ((size_t)2 << 30)

/* The ids of a job's operators, but for those that only compute. A NUL follows each. */
void outline_append(weir_buffer *out, const graph *g);
/* Refuses a graph with an operator that keeps state, which the job of the outline had no need to keep. */
weir_status outline_check(weir_bytes outline, const graph *g, weir_error *err);
/* The index of the graph that continues the job of this outline and name: the only one that writes, or else the one
 * with the same tables. */
weir_status outline_choose(weir_bytes outline, const char *name, const graph *graphs, uint32_t count, uint32_t *chosen,
                           weir_error *err);

/* A view. */
typedef struct {
    weir_bytes name, outline;
    uint64_t checkpoint;
    weir_bytes handles;
} savepoint;

void savepoint_encode(weir_buffer *out, const savepoint *s);
/* place names the file in errors. */
weir_status savepoint_decode(weir_bytes file, const char *place, savepoint *out, weir_error *err);

#endif
