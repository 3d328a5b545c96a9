/* A consistent view of a chunk: a transaction whose rows, under an overlay, are exactly those at one position of the
 * log. */
#ifndef CONNECTORS_MYSQL_CDC_VIEW_H
#define CONNECTORS_MYSQL_CDC_VIEW_H

#include "connectors/mysql_cdc/overlay.h"
#include "connectors/mysql_cdc/work.h"

/* One serves a reader's chunks, one after the other. {0} is safe to free. */
typedef struct {
    binlog_position position;
    mysql_binding *binding; /* for the table as it is in the view */
    cdc_overlay overlay;
    cdc_roster seen; /* that definition alone, which is loaded again only if its hash changes */
    uint64_t hash;
} cdc_view;

/* Fails if the table no longer fits the work's definition. It cannot be altered while the view is open. */
weir_status cdc_view_open(cdc_view *view, cdc_output *output, const cdc_work *work, uint32_t chunk, weir_error *err);
weir_status cdc_view_close(cdc_output *output, weir_error *err);
void cdc_view_free(cdc_view *view);

#endif
