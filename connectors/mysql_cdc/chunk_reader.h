/* Reads the chunks of one read or repair split, in order. */
#ifndef CONNECTORS_MYSQL_CDC_CHUNK_READER_H
#define CONNECTORS_MYSQL_CDC_CHUNK_READER_H

#include "connectors/mysql_cdc/view.h"

typedef struct cdc_chunk_reader cdc_chunk_reader;

/* Takes over the split. */
cdc_chunk_reader *cdc_chunk_reader_new(cdc_output *output, cdc_view *view, cdc_work *split);
void cdc_chunk_reader_free(cdc_chunk_reader *reader); /* takes NULL */
/* Emits and reports one whole chunk, or emits a stretch of the repairs that must precede it. Adds the
 * chunk's rows to *rows. */
weir_status cdc_chunk_reader_poll(cdc_chunk_reader *reader, uint64_t *rows, bool *finished, weir_error *err);

#endif
