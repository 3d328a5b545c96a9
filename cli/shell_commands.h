/* What the shell understands besides SQL. */
#ifndef CLI_SHELL_COMMANDS_H
#define CLI_SHELL_COMMANDS_H

#include "weir/memory.h"

typedef enum { SHELL_SQL, SHELL_QUIT, SHELL_HELP, SHELL_CLEAR } shell_command;

/* The semicolon may be left out. */
shell_command shell_command_of(weir_bytes statement);
extern const char shell_help[];

#endif
