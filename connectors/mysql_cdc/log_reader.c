#include "connectors/mysql_cdc/log_reader.h"

#include <sys/random.h>

#include "connectors/mysql_cdc/sieve.h"
#include "connectors/mysql_cdc/stream.h"

struct cdc_log_reader {
    cdc_output *output;
    cdc_work split;
    binlog_stream stream;
    cdc_sieve sieve;
    int64_t heard_ms;
    bool is_current; /* the last event was a heartbeat, or less than a second old */
    bool warned;
};

static uint32_t draw_server_id(const cdc_config *config) {
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random) random = (uint64_t)weir_wall_clock_ms();
    return config->first_server_id + (uint32_t)(random % (config->last_server_id - config->first_server_id + 1));
}

cdc_log_reader *cdc_log_reader_new(cdc_output *output, cdc_work *split) {
    cdc_log_reader *reader = weir_alloc(1, sizeof *reader);
    reader->output = output;
    reader->split = *split;
    *split = (cdc_work){0};
    cdc_sieve_init(&reader->sieve, output, &reader->split);
    binlog_stream_init(&reader->stream, output->context, &output->scope, &reader->split.mark, &reader->split.roster);
    reader->stream.server_id = draw_server_id(&output->config);
    reader->stream.may_move = !reader->split.chunk_count && !cdc_roster_known_from(&reader->split.roster).file;
    return reader;
}

void cdc_log_reader_free(cdc_log_reader *reader) {
    if (!reader) return;
    binlog_stream_close(&reader->stream);
    cdc_sieve_free(&reader->sieve);
    cdc_work_free(&reader->split);
    free(reader);
}

const cdc_work *cdc_log_reader_split(const cdc_log_reader *reader) {
    return &reader->split;
}

/* Once the log has passed them, positions in this server's files need no longer be kept. */
static void forget_passed_positions(cdc_log_reader *reader) {
    cdc_work *split = &reader->split;
    if (split->chunk_count && !binlog_is_before(split->mark.done, reader->sieve.last_chunk)) {
        split->chunk_count = split->table_count = 0;
        cdc_sieve_free(&reader->sieve);
        cdc_sieve_init(&reader->sieve, reader->output, split);
    }
    if (!split->chunk_count) mysql_client_close(&reader->output->client);
    for (uint32_t i = 0; i < split->roster.count && !reader->stream.may_move; i++) {
        cdc_entry *entry = split->roster.entries[i];
        if (!binlog_is_before(split->mark.done, entry->known_from)) entry->known_from = (binlog_position){0};
    }
}

static void note_progress(cdc_log_reader *reader) {
    binlog_follower *follower = &reader->stream.follower;
    cdc_output *output = reader->output;
    if (binlog_is_before(reader->sieve.last_chunk, follower->blind_commit))
        weir_warn(output->context,
                  "the XA transaction that commits at %s was prepared before the job's first position: if it changed "
                  "\"%s\", the job misses that",
                  binlog_position_text(reader->split.mark.log_name, follower->blind_commit).text,
                  output->context->table->name);
    follower->blind_commit = (binlog_position){0};
    reader->heard_ms = weir_clock_ms();
    forget_passed_positions(reader);
    /* The log has whole seconds, so count from the end of that second. */
    int64_t lag_ms = follower->event_time ? weir_wall_clock_ms() - ((int64_t)follower->event_time + 1) * 1000 : 0;
    reader->is_current = lag_ms <= 0 && !reader->split.chunk_count;
    output->host->set_lag(output->host, WEIR_MAX(lag_ms, 0));
    if (follower->history.saw_opaque_write && !reader->warned)
        weir_warn(output->context,
                  "a session writes other tables with a binlog_format other than ROW: if that reaches \"%s\" "
                  "through a view, a trigger or a function, the job misses it",
                  output->context->table->name);
    reader->warned = follower->history.saw_opaque_write;
}

static weir_status go_idle(const cdc_log_reader *reader, weir_poll *result, weir_error *err) {
    const mysql_endpoint *endpoint = &reader->stream.endpoint;
    int64_t left_ms = reader->heard_ms + endpoint->read_timeout_ms - weir_clock_ms();
    if (left_ms <= 0)
        return weir_fail(err, WEIR_UNAVAILABLE, "the MySQL server at %s:%u has sent no heartbeat for %d s",
                         endpoint->host, endpoint->port, endpoint->read_timeout_ms / 1000);
    *result =
        (weir_poll){WEIR_POLL_IDLE, mysql_client_socket(&reader->stream.client), (int)left_ms, reader->is_current};
    return WEIR_OK;
}

weir_status cdc_log_reader_poll(cdc_log_reader *reader, weir_poll *result, weir_error *err) {
    size_t bytes = 0;
    while (bytes < BINLOG_STRETCH_BYTES && binlog_stream_is_ready(&reader->stream))
        WEIR_TRY(binlog_stream_step(&reader->stream, cdc_sieve_listener(&reader->sieve), &bytes, err));
    WEIR_TRY(cdc_sieve_flush(&reader->sieve, err));
    WEIR_TRY(cdc_output_flush(reader->output, err));
    if (bytes) note_progress(reader);
    result->state = WEIR_POLL_MORE;
    return bytes < BINLOG_STRETCH_BYTES ? go_idle(reader, result, err) : WEIR_OK;
}
