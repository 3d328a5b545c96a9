/* MySQL tells only that a view lies between two positions of the log. The changes in between, laid over its rows, make
 * it exact at the later one. */
#ifndef CONNECTORS_MYSQL_CDC_OVERLAY_H
#define CONNECTORS_MYSQL_CDC_OVERLAY_H

#include "connectors/mysql/key.h"
#include "connectors/mysql_cdc/output.h"

/* {0} is empty. */
typedef struct {
    const mysql_binding *binding;
    /* In the order of their keys' bytes. */
    struct cdc_overlay_row {
        const mysql_value *key, *row; /* the row is NULL if none has that key in the end */
        size_t order;
    } * rows;
    size_t count, bytes;
    arena memory;
} cdc_overlay;

typedef struct {
    const cdc_entry *entry;
    const mysql_table *planned;
    mysql_key_range range;
    const binlog_mark *low;
    binlog_position high;
} cdc_window;

/* *usable is false if the changes are too many, or not all are rows. Another view will do better. */
weir_status cdc_overlay_read(cdc_overlay *overlay, cdc_output *output, const cdc_window *window, bool *usable,
                             weir_error *err);
/* Whether the overlay has the last word on this row of the view. */
bool cdc_overlay_hides(const cdc_overlay *overlay, const mysql_value *row);
void cdc_overlay_free(cdc_overlay *overlay);

#endif
