/* A format turns records of bytes into rows, straight into their columns. */
#ifndef CONNECTORS_FORMATS_FORMAT_H
#define CONNECTORS_FORMATS_FORMAT_H

#include "weir/context.h"
#include "weir/value.h"

#define FORMAT_UNWANTED UINT32_MAX

/* Start with the first three members, which it borrows. */
typedef struct {
    const weir_options *options;
    weir_schema fields;      /* those that a record has */
    const uint32_t *columns; /* for each, its column of the batch, or FORMAT_UNWANTED */

    void *state; /* the format's */
    bool ignores_errors;
    weir_buffer fault; /* what is wrong with the last record, as a phrase */
    weir_buffer value, scratch;
} format_decoder;

typedef enum { FORMAT_ROW, FORMAT_NO_ROW, FORMAT_FAULT } format_outcome;

typedef struct {
    const char *name; /* with a dot after it, also the start of its options */
    /* Checks the options and the fields. Call format_close whether or not it succeeds. */
    weir_status (*open)(format_decoder *d, weir_error *err);
    /* For files: the size of the first record with its line end, or 0 if more must come to tell. */
    size_t (*measure)(const format_decoder *d, weir_bytes text);
    /* Takes a record of valid UTF-8 without its line end, and appends a value to each wanted column, at `row`. After
     * any other outcome than a row, the caller truncates the columns. */
    format_outcome (*decode)(format_decoder *d, weir_bytes record, weir_column *columns, uint32_t row);
    void (*close)(void *state); /* optional */
} format;

extern const format csv_format, json_format;

/* NULL if there is none of that name. */
const format *format_find(const char *name);
void format_close(const format *f, format_decoder *d);

/* Sets the fault, and returns false. */
bool format_fail(format_decoder *d, const char *message, ...) WEIR_PRINTF(2, 3);
bool format_fail_value(format_decoder *d, weir_bytes text, weir_type type, const char *advice);
/* Puts the field's name before the fault. */
bool format_blame(format_decoder *d, const char *field);
bool format_check_null(format_decoder *d, weir_type type);

/* Appends the bytes of the value that text stands for, which is of no nested type. `between` parts a date from its
 * time. It uses the scratch buffer only for a FLOAT or DOUBLE. */
bool format_read_scalar(format_decoder *d, weir_bytes text, weir_type type, char between, weir_buffer *out);

#define FORMAT_FLAG(name, text) \
    { .key = (name), .type = WEIR_OPTION_BOOLEAN, .fallback = "false", .doc = (text) }
#define FORMAT_WRITING_FLAG(name) \
    { .key = (name), .type = WEIR_OPTION_BOOLEAN, .doc = "No meaning in a source." }

/* Rows for the option table of a connector that has formats. */
#define FORMAT_OPTIONS                                                                                             \
    {.key = "csv.field-delimiter", .fallback = ",", .doc = "One character, or an escape such as \\t or \\u0001."}, \
        {.key = "csv.quote-character", .fallback = "\"", .doc = "Encloses a field. Twice, it stands for itself."}, \
        FORMAT_FLAG("csv.disable-quote-character", "Quotes are plain text."),                                      \
        {.key = "csv.escape-character", .doc = "Makes the next character plain text."},                            \
        {.key = "csv.array-element-delimiter",                                                                     \
         .fallback = ";",                                                                                          \
         .doc = "Parts the elements of an ARRAY or the fields of a ROW."},                                         \
        {.key = "csv.null-literal", .doc = "The text that stands for NULL."},                                      \
        FORMAT_FLAG("csv.allow-comments", "Lines that start with # are left out."),                                \
        FORMAT_FLAG("csv.ignore-parse-errors",                                                                     \
                    "A bad or missing field is NULL, and a line with too many is left out."),                      \
        FORMAT_WRITING_FLAG("csv.write-bigdecimal-in-scientific-notation"),                                        \
        FORMAT_FLAG("json.fail-on-missing-field", "A missing field is an error, and not NULL."),                   \
        FORMAT_FLAG("json.ignore-parse-errors",                                                                    \
                    "A bad field is NULL, and a line that is no JSON object is left out."),                        \
        {.key = "json.timestamp-format.standard",                                                                  \
         .type = WEIR_OPTION_CHOICE,                                                                               \
         .choices = "SQL|ISO-8601",                                                                                \
         .fallback = "SQL",                                                                                        \
         .doc = "Whether a space or a T parts date and time."},                                                    \
        {.key = "json.map-null-key.*", .doc = "No meaning in a source."}, FORMAT_WRITING_FLAG("json.encode.*"), {  \
        .key = "json.decode.json-parser.enabled", .type = WEIR_OPTION_BOOLEAN,                                     \
        .doc = "No meaning in Weir, which has one parser."                                                         \
    }

#endif
