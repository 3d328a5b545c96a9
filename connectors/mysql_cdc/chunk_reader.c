#include "connectors/mysql_cdc/chunk_reader.h"

#include <mysqld_error.h>

#include "connectors/mysql/scan.h"
#include "connectors/mysql_cdc/sieve.h"
#include "connectors/mysql_cdc/stream.h"

struct cdc_chunk_reader {
    cdc_output *output;
    cdc_work split;
    uint32_t current;
    bool viewing;
    uint64_t rows; /* of the chunk */
    cdc_view *view;
    binlog_stream stream; /* these two serve a repair split */
    cdc_sieve sieve;
};

static bool skip_read_chunks(cdc_chunk_reader *reader) {
    while (reader->current < reader->split.chunk_count && !reader->split.chunks[reader->current].unread)
        reader->current++;
    return reader->current == reader->split.chunk_count;
}

cdc_chunk_reader *cdc_chunk_reader_new(cdc_output *output, cdc_view *view, cdc_work *split) {
    cdc_chunk_reader *reader = weir_alloc(1, sizeof *reader);
    reader->output = output;
    reader->view = view;
    reader->split = *split;
    *split = (cdc_work){0};
    if (reader->split.kind == CDC_SPLIT_REPAIR) {
        binlog_stream_init(&reader->stream, output->context, &output->scope, &reader->split.mark,
                           &reader->split.roster);
        cdc_sieve_init(&reader->sieve, output, &reader->split);
    }
    return reader;
}

void cdc_chunk_reader_free(cdc_chunk_reader *reader) {
    if (!reader) return;
    cdc_sieve_free(&reader->sieve);
    binlog_stream_close(&reader->stream);
    cdc_work_free(&reader->split);
    free(reader);
}

static bool owes_repairs(const cdc_chunk_reader *reader) {
    return reader->split.kind == CDC_SPLIT_REPAIR && binlog_is_before(reader->split.mark.done, reader->view->position);
}

/* Any row that an earlier attempt emitted and the view lacks was deleted or updated between the floor and the view. */
static weir_status repair(cdc_chunk_reader *reader, weir_error *err) {
    binlog_listener listener = cdc_sieve_listener(&reader->sieve);
    for (size_t bytes = 0; bytes < BINLOG_STRETCH_BYTES && owes_repairs(reader);)
        WEIR_TRY(binlog_stream_step(&reader->stream, listener, &bytes, err));
    WEIR_TRY(cdc_sieve_flush(&reader->sieve, err));
    return cdc_output_flush(reader->output, err);
}

static weir_status take_row(void *self, const mysql_value *row, weir_error *err) {
    cdc_chunk_reader *reader = self;
    reader->rows++;
    return cdc_overlay_hides(&reader->view->overlay, row) ? WEIR_OK
                                                          : cdc_output_row(reader->output, row, WEIR_INSERT, err);
}

static void report(cdc_chunk_reader *reader) {
    cdc_chunk *chunk = &reader->split.chunks[reader->current];
    weir_reader_host *host = reader->output->host;
    weir_buffer packed = {0};
    cdc_report_pack(&packed, (cdc_report){chunk->id, reader->view->position});
    host->split_finished(host, weir_buffer_view(&packed));
    weir_buffer_free(&packed);
    chunk->unread = false;
}

static weir_status read_chunk(cdc_chunk_reader *reader, weir_error *err) {
    cdc_output *output = reader->output;
    const cdc_overlay *overlay = &reader->view->overlay;
    output->binding = reader->view->binding;
    output->timestamp = 0;
    mysql_scan_request request = {.table = output->binding->table,
                                  .columns = output->binding->needed,
                                  .range = cdc_work_range(&reader->split, reader->current)};
    reader->viewing = false;
    output->client.error = 0;
    weir_status status = mysql_scan(&output->client, &request, take_row, reader, err);
    /* The table was rebuilt just after the view began, say for a new index. A newer view can read it. */
    if (status == WEIR_UNAVAILABLE && output->client.error == ER_TABLE_DEF_CHANGED && !reader->rows) return WEIR_OK;
    WEIR_TRY(status);
    WEIR_TRY(cdc_view_close(output, err));
    for (size_t i = 0; i < overlay->count; i++)
        if (overlay->rows[i].row) WEIR_TRY(cdc_output_row(output, overlay->rows[i].row, WEIR_INSERT, err));
    WEIR_TRY(cdc_output_flush(output, err));
    report(reader);
    return WEIR_OK;
}

weir_status cdc_chunk_reader_poll(cdc_chunk_reader *reader, uint64_t *rows, bool *finished, weir_error *err) {
    *finished = skip_read_chunks(reader);
    if (*finished) return WEIR_OK;
    if (!reader->viewing) WEIR_TRY(cdc_view_open(reader->view, reader->output, &reader->split, reader->current, err));
    reader->rows = 0;
    reader->viewing = true;
    WEIR_TRY(owes_repairs(reader) ? repair(reader, err) : read_chunk(reader, err));
    *rows += reader->rows;
    *finished = skip_read_chunks(reader);
    return WEIR_OK;
}
