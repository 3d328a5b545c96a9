/* An option whose value is a regular expression that must match a whole name. */
#ifndef CONNECTORS_SHARED_PATTERN_H
#define CONNECTORS_SHARED_PATTERN_H

#include "weir/options.h"

typedef struct name_pattern name_pattern;

/* *out is NULL if the option is not given. That matches every name, and needs no freeing. */
weir_status pattern_compile(const weir_options *options, const char *key, name_pattern **out, weir_error *err);
bool pattern_matches(name_pattern *pattern, weir_bytes name);
void pattern_free(name_pattern *pattern);

#endif
