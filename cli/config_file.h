/* YAML files of settings. */
#ifndef CLI_CONFIG_FILE_H
#define CLI_CONFIG_FILE_H

#include "common/settings.h"

typedef struct {
    /* Nested keys are joined by dots, and a list of values by ';'. */
    weir_status (*take)(void *owner, char *key, char *value, size_t line, weir_error *err);
    /* Optional. A mapping begins in the list of that key. Without this, that is an error. */
    weir_status (*begin_record)(void *owner, const char *key, size_t line, weir_error *err);
    void *owner;
} config_visitor;

/* An error starts with the file and line. */
weir_status config_file_visit(const char *path, config_visitor visitor, weir_error *err);
/* --config */
weir_status config_file_read(const char *path, weir_options *settings, weir_error *err);

#endif
