/* The commands, one a file. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/arguments.h"

extern const command run_command, sql_command, check_command, submit_command, list_command, status_command,
    cancel_command, stop_command, savepoint_command, rescale_command, resume_command, keygen_command,
    connectors_command, functions_command, jobmanager_command, taskmanager_command;

#endif
