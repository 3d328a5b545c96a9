/* --defaults: Flink's sql-client-defaults.yaml. */
#ifndef CLI_DEFAULTS_FILE_H
#define CLI_DEFAULTS_FILE_H

#include "common/settings.h"

/* Appends the catalogs to `statements` as SQL, with each option on the line that it has in the file. */
weir_status defaults_file_read(const char *path, weir_options *settings, weir_buffer *statements, weir_error *err);

#endif
