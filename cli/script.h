/* Reads and plans what a command is given: --defaults, --init, and the script that is its last operand, if it has one.
 */
#ifndef CLI_SCRIPT_H
#define CLI_SCRIPT_H

#include "cli/arguments.h"
#include "sql/session.h"

/* Each prints what is wrong, and returns the exit status. Free jobs either way. */
int script_compile(session *s, const arguments *args, session_jobs *jobs);
/* name is as for session_compile. */
int script_compile_text(session *s, const char *name, weir_bytes text, session_jobs *jobs);
int script_report(const session *s, weir_status status, const weir_error *err);
/* Compiles in a session of its own, and calls use if all is well. */
int script_use(const arguments *args, int (*use)(const arguments *args, session *s, const session_jobs *jobs));

#endif
