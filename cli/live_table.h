/* A stream of changes as a table that is redrawn in place on a terminal. Of more rows than fit, it shows those that
 * changed last. */
#ifndef CLI_LIVE_TABLE_H
#define CLI_LIVE_TABLE_H

#include "weir/text.h"

typedef struct live_table live_table;

/* Borrows the schema. Past max_rows it forgets the rows that changed least lately. */
live_table *live_table_new(weir_schema schema, const weir_zone *zone, uint64_t max_rows);
void live_table_apply(live_table *t, const weir_batch *changes);
/* Appends what replaces the last drawing, on a screen of that size. */
void live_table_draw(live_table *t, size_t lines, size_t columns, bool is_last, weir_buffer *out);
/* NULL is allowed. */
void live_table_free(live_table *t);

#endif
