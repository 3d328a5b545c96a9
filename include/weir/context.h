/* What every connector call gets: its table, its place in the job, and ways to wait, stop and report. */
#ifndef WEIR_CONTEXT_H
#define WEIR_CONTEXT_H

#include "weir/batch.h"
#include "weir/options.h"
#include "weir/temporal.h"

/* One use of a table in a job. */
typedef struct {
    const char *name;     /* as the script declares it */
    weir_sql_pos pos;     /* of that declaration; zero outside the client */
    weir_schema schema;   /* all declared columns */
    weir_key primary_key; /* in schema; count is 0 without one */
    weir_options options; /* validated, with ${NAME} replaced */
    /* The schema of the batches that a source emits or a sink takes. A sink, and a source that does not project, get
     * all columns. A source that projects gets those the query needs, in declared order, the primary key included. */
    weir_schema rows;
    weir_key projection; /* for each column of rows, its index in schema */
    weir_key rows_key;   /* the primary key, in rows */
    bool updating;       /* sink: rows other than INSERT may come */
    bool needs_before;   /* source: emit UPDATE_BEFORE. Otherwise leave it out. */
    bool overwrite;      /* sink: INSERT OVERWRITE */
    weir_bytes plan;     /* what the planner left for the connector; empty for most */
} weir_table;

/* Valid until the call returns or, given to an `open`, until the matching `close` does. */
typedef struct {
    const weir_table *table;
    const weir_options *settings; /* the job's SET keys */
    const weir_zone *zone;        /* table.local-time-zone */
    const char *job_id;           /* 32 hex digits, the same after recovery; empty while planning */
    const char *operator_id;      /* unique in the job, the same after recovery */
    uint32_t attempt;             /* from 1, higher at each recovery; 0 before the first */
    uint32_t subtask;             /* from 0; 0 outside subtasks */
    uint32_t parallelism;         /* of this operator; 0 while planning */
    struct weir_control *control;
} weir_context;

/* True once the engine wants the call to return WEIR_CANCELLED. */
bool weir_cancelled(const weir_context *context);
/* Waits until fd has one of poll()'s events, or the time is up (-1: no limit). fd may be -1, and ready NULL.
 * Returns WEIR_CANCELLED as soon as the engine cancels. */
weir_status weir_wait(const weir_context *context, int fd, short events, int timeout_ms, bool *ready, weir_error *err);
/* For libraries that block: on cancellation the engine shuts this socket down, which ends the library's call.
 * Returns a handle to give to weir_unwatch_socket when the connection is closed. */
int weir_watch_socket(const weir_context *context, int fd);
void weir_unwatch_socket(const weir_context *context, int handle);
/* Tells the user why nothing moves, as a phrase: "waiting for a lock on ...". NULL takes it back. */
void weir_set_waiting(const weir_context *context, const char *reason);
/* From `plan` and `check` a warning reaches whoever submits the job; from other calls, the process's log. */
void weir_warn(const weir_context *context, const char *format, ...) WEIR_PRINTF(2, 3);
/* Milliseconds on a clock that never jumps, and since 1970. */
int64_t weir_clock_ms(void);
int64_t weir_wall_clock_ms(void);

#endif
