/* Fills the registry with connectors and dialects: those in the program, and those in shared objects. */
#ifndef CLI_PLUGINS_H
#define CLI_PLUGINS_H

#include "weir/error.h"

void plugins_register_builtin(void);
/* Loads every *.so in the folders, in the order of their names. Call it before any thread starts. */
weir_status plugins_load(const char *const *folders, uint32_t count, weir_error *err);

#endif
