/* A SQL session: its tables and settings. It turns a script into the jobs that the script asks for. */
#ifndef SQL_SESSION_H
#define SQL_SESSION_H

#include "common/control.h"
#include "common/graph.h"

#define SESSION_MAX_SCRIPT_BYTES ((size_t)16 << 20)

typedef struct session session;

/* One for each INSERT and SELECT, in the script's order. {0} is empty. */
typedef struct {
    graph *graphs;
    uint32_t count;
} session_jobs;

/* Copies the settings. */
session *session_new(const weir_options *settings);
/* From now on a statement that fails is told to the listener, perhaps twice, and the script goes on. What jobs then
 * gets for it is a graph from planner_list_tables. */
void session_hear_problems(session *s, problem_listener listener);
void session_free(session *s);
/* Carries out DDL and SET, and appends a job for each other statement. It starts nothing, so the whole script is known
 * to be good before its first job runs. A failure's position is in this script or, for a table that an earlier script
 * of the session declared, in that one: lines are numbered on from script to script. */
weir_status session_compile(session *s, const char *file_name, weir_bytes text, session_jobs *jobs, weir_error *err);
/* Appends the error as the user sees it: file, line, column, the marked line with passwords masked, and the hint. */
void session_render_error(const session *s, const weir_error *err, weir_buffer *out);
void session_jobs_free(session_jobs *jobs);

#endif
