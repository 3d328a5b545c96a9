/* Reads and plans the script that is a command's last operand, with --init before it. */
#ifndef CLI_SCRIPT_H
#define CLI_SCRIPT_H

#include "cli/arguments.h"
#include "sql/session.h"

/* Prints what is wrong, and returns false, if the script is rejected. Free jobs either way. */
bool script_plan(const arguments *args, session_jobs *jobs);
/* The same, in a session that the caller keeps. */
bool script_compile(session *s, const arguments *args, session_jobs *jobs);

#endif
