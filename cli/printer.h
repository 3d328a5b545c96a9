/* Writes a query's result to standard output, on a thread of its own: a slow reader then holds back the query, by
 * credits, and never the event loop. */
#ifndef CLI_PRINTER_H
#define CLI_PRINTER_H

#include "cli/client.h"
#include "cli/live_table.h"
#include "cli/result_format.h"
#include "common/worker.h"

typedef struct {
    client *client;
    postbox *postbox;
    worker *worker;
    result_format format; /* the worker's */
    live_table *live;     /* the worker's too, where it takes the format's place */
    uv_timer_t *redraw;
    uint32_t pending;
    bool begun;
    int write_errno; /* of the first write that failed, or 0 */
} printer;

/* Takes the client's results from now on. Borrows the graph. In the shell, the result mode counts. */
void printer_open(printer *p, client *c, const graph *query, output_format format, bool in_shell);
/* Prints the head, unless rows have brought it out already. */
void printer_begin(printer *p);
/* Takes no more results. Only a result that is whole gets its foot. */
void printer_end(printer *p, bool whole);
/* Once nothing is pending. */
void printer_close(printer *p);

#endif
