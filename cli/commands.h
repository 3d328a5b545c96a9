/* The commands, one a file. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/arguments.h"

extern const command run_command, submit_command, list_command, status_command, cancel_command, jobmanager_command,
    taskmanager_command;

/* Adds the built-in connectors to the registry. */
void connectors_register_builtin(void);

#endif
