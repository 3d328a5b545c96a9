/* Options: one declarative table drives validation, defaults, redaction and the reference docs. */
#ifndef WEIR_OPTIONS_H
#define WEIR_OPTIONS_H

#include "weir/memory.h"

typedef enum {
    WEIR_OPTION_TEXT,
    WEIR_OPTION_BOOLEAN,
    WEIR_OPTION_INTEGER,
    WEIR_OPTION_NUMBER,   /* may have a fraction */
    WEIR_OPTION_DURATION, /* 500ms, 5 s, 1min; a bare number is milliseconds */
    WEIR_OPTION_SIZE,     /* 64kb, 2 mb; a bare number is bytes */
    WEIR_OPTION_CHOICE,   /* one of `choices`, in any letter case */
} weir_option_type;

/* One row of an option table, which ends with {0}. */
typedef struct {
    const char *key;      /* one '*' in it stands for any text: fields.*.min */
    const char *old_key;  /* another spelling that is still accepted, or NULL */
    const char *fallback; /* the default, or NULL */
    const char *doc;      /* a sentence. Says so if the option has no meaning in Weir. */
    const char *choices;  /* "initial|latest-offset" */
    int64_t min, max;     /* for INTEGER. A max of 0 means no upper limit. */
    weir_option_type type;
    bool required, secret;
} weir_option;

typedef struct {
    char *key, *value;
    weir_sql_pos key_pos, value_pos;
} weir_property;

/* What the user set, and the table that explains it. Owns its properties. */
typedef struct {
    const weir_option *table;
    weir_property *properties;
    uint32_t count;
} weir_options;

/* The getters are for validated options, and take a key that the table has. Each gives the user's value, else the
 * default, else NULL, false or 0. */
const char *weir_option_text(const weir_options *options, const char *key);
bool weir_option_bool(const weir_options *options, const char *key);
/* INTEGER, DURATION in milliseconds, or SIZE in bytes. */
int64_t weir_option_int(const weir_options *options, const char *key);
double weir_option_number(const weir_options *options, const char *key);
/* Whether a CHOICE has this value. */
bool weir_option_is(const weir_options *options, const char *key, const char *choice);
/* What the user set, with its place in the script, or NULL. */
const weir_property *weir_option_given(const weir_options *options, const char *key);
/* Where the value stands in the script, for weir_fail_at. Zero if it was not set. */
weir_sql_pos weir_option_pos(const weir_options *options, const char *key);

/* For values whose type the table cannot state. Each returns false if text is not of that form. */
bool weir_parse_int(const char *text, int64_t *out);
bool weir_parse_duration_ms(const char *text, int64_t *out);

#endif
