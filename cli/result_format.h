/* A query's rows as JSON Lines, CSV or a table, batch by batch. */
#ifndef CLI_RESULT_FORMAT_H
#define CLI_RESULT_FORMAT_H

#include "cli/arguments.h"
#include "weir/text.h"

typedef struct {
    output_format format;
    weir_schema schema;
    const weir_zone *zone;
    bool shows_kinds; /* in a table or CSV; JSON always does */
    bool streams;     /* later rows may be wider than the first */
    bool is_whole;    /* all rows come at once, so a table's columns can be as wide as they need */

    weir_batch held; /* a table's first rows, until there are enough to size its columns */
    size_t *widths;  /* of a table, once its head is out */
    uint64_t rows;
} result_format;

void result_format_begin(result_format *f, weir_buffer *out);
void result_format_rows(result_format *f, const weir_batch *rows, weir_buffer *out);
void result_format_end(result_format *f, weir_buffer *out);
void result_format_free(result_format *f);

#endif
