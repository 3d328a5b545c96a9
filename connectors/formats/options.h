/* Rows for the option table of a connector that has formats. The star stands for key., value. or debezium-. */
#ifndef CONNECTORS_FORMATS_OPTIONS_H
#define CONNECTORS_FORMATS_OPTIONS_H

#include "weir/options.h"

// clang-format off
#define FORMAT_FLAG(name, default_value, text) \
    {.key = (name), .type = WEIR_OPTION_BOOLEAN, .fallback = (default_value), .doc = (text)}
#define FORMAT_CHOICE(name, all, default_value, text) \
    {.key = (name), .type = WEIR_OPTION_CHOICE, .choices = (all), .fallback = (default_value), .doc = (text)}

#define FORMAT_OPTIONS \
    {.key = "*csv.field-delimiter", .fallback = ",", .doc = "One character, or an escape such as \\t or \\u0001."}, \
    {.key = "*csv.quote-character", .fallback = "\"", .doc = "Encloses a field. Twice, it stands for itself."}, \
    FORMAT_FLAG("*csv.disable-quote-character", "false", "Quotes are plain text."), \
    {.key = "*csv.escape-character", .doc = "Makes the next character plain text."}, \
    {.key = "*csv.array-element-delimiter", .fallback = ";", .doc = "Parts the items of an ARRAY or ROW."}, \
    {.key = "*csv.null-literal", .doc = "The text that stands for NULL."}, \
    FORMAT_FLAG("*csv.allow-comments", "false", "Lines that start with # are left out."), \
    FORMAT_FLAG("*csv.ignore-parse-errors", "false", \
                "A bad or missing field is NULL, and a line with too many is left out."), \
    FORMAT_FLAG("*csv.write-bigdecimal-in-scientific-notation", "true", "100.00 is written as 1E+2."), \
    FORMAT_FLAG("*json.fail-on-missing-field", "false", "A missing field is an error, and not NULL."), \
    FORMAT_FLAG("*json.ignore-parse-errors", "false", "A bad field is NULL, and a bad record is left out."), \
    FORMAT_CHOICE("*json.timestamp-format.standard", "SQL|ISO-8601", "SQL", \
                  "Whether a space or a T parts date and time."), \
    FORMAT_CHOICE("*json.map-null-key.mode", "FAIL|DROP|LITERAL", "FAIL", "What writing a MAP's NULL key does."), \
    {.key = "*json.map-null-key.literal", .fallback = "null", .doc = "The key that LITERAL writes."}, \
    FORMAT_FLAG("*json.encode.decimal-as-plain-number", "false", "100.00 is written as 100, and not as 1E+2."), \
    FORMAT_FLAG("*json.encode.ignore-null-fields", "false", "A field that is NULL is not written."), \
    FORMAT_FLAG("*json.decode.json-parser.enabled", NULL, "No meaning in Weir, which has one parser."), \
    FORMAT_FLAG("*debezium-json.schema-include", "false", "The change stands in the record's field payload."), \
    {.key = "*canal-json.database.include", .doc = "Only changes whose whole database name matches are read."}, \
    {.key = "*canal-json.table.include", .doc = "The same for the table's name."}, \
    {.key = "*raw.charset", .fallback = "UTF-8", .doc = "The encoding of text."}, \
    FORMAT_CHOICE("*raw.endianness", "big-endian|little-endian", "big-endian", "The order of a number's bytes.")
// clang-format on

#endif
