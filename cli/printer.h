/* Writes a query's result to standard output, on a thread of its own: a slow reader then holds back the query, by
 * credits, and never the event loop. */
#ifndef CLI_PRINTER_H
#define CLI_PRINTER_H

#include "cli/client.h"
#include "cli/result_format.h"
#include "common/worker.h"

typedef struct {
    client *client;
    postbox *postbox;
    worker *worker;
    result_format format; /* the worker's */
    uint32_t pending;
    bool begun;
    int write_errno; /* of the first write that failed, or 0 */
} printer;

/* Takes the client's results from now on. Borrows the graph. */
void printer_open(printer *p, client *c, const graph *query, output_format format);
/* Prints the head, unless rows have brought it out already. */
void printer_begin(printer *p);
/* Takes no more results. Only a result that is whole gets its foot. */
void printer_end(printer *p, bool whole);
/* Once nothing is pending. */
void printer_close(printer *p);

#endif
