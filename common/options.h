/* The engine's side of options: building, validating and encoding them. */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include "common/pack.h"
#include "weir/options.h"

/* Copies the property, replacing any of the same key. */
void options_set(weir_options *options, const weir_property *property);
void options_remove(weir_options *options, const char *key);
weir_options options_copy(const weir_options *options);
void options_free(weir_options *options);
/* The table's row for a key, by its name, old name or pattern; NULL if there is none. */
const weir_option *options_find(const weir_option *table, const char *key);
/* The table's key that is nearest to a misspelt one, or NULL. */
const char *options_nearest(const weir_option *table, const char *key);
weir_status options_check_value(const weir_option *option, const weir_property *property, weir_error *err);
/* Rejects an unknown key or a bad value. */
weir_status options_check_property(const weir_options *options, const weir_property *property, const char *owner,
                                   weir_error *err);
/* Rejects unknown keys, bad values and, at pos, missing required keys. owner is a phrase: connector 'jdbc'. */
weir_status options_validate(const weir_options *options, const char *owner, weir_sql_pos pos, weir_error *err);
void pack_options(weir_buffer *out, const weir_options *options);
/* Adds to options, whose table the caller sets. */
void unpack_options(unpacker *in, weir_options *options);

#endif
