/* --config: settings in YAML. A dotted key may be written flat or as nested mappings. */
#ifndef CLI_CONFIG_FILE_H
#define CLI_CONFIG_FILE_H

#include "common/settings.h"

weir_status config_file_read(const char *path, weir_options *settings, weir_error *err);

#endif
