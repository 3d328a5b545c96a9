/* Writes a file for each partition that gets rows, and ends them all at each checkpoint. */
#include <inttypes.h>

#include "common/id.h"
#include "common/names.h"
#include "connectors/filesystem/partition.h"
#include "connectors/filesystem/sink.h"
#include "connectors/parquet/parquet.h"

#define MAX_HELD_BYTES ((size_t)32 << 20)
#define MAX_FOOTER_BYTES ((size_t)16 << 20)
/* Counts columns, since each takes memory even when it is empty. */
#define MAX_OPEN_COLUMNS 100000
#define TEXT_WRITE_BYTES ((size_t)1 << 20)

typedef struct {
    const char *path;
    file_draft draft; /* without a location between files */
    int64_t begun_ms, used_ms;
    weir_buffer text;
    weir_batch rows; /* Parquet's next row group */
    parquet_tally tally;
    weir_buffer chosen; /* the indexes of its rows in the present batch */
    size_t held_bytes;
} partition;

typedef struct {
    weir_writer_host *host;
    file_table table;
    format_codec codec;
    parquet_writer *parquet;
    const char *staging;
    unique_id tag;
    uint64_t file_count, file_bytes, flush_bytes;
    int64_t named_ms, checked_ms, now_ms;
    weir_bytes *values;
    weir_buffer path, bytes, done;

    arena memory; /* of the partitions */
    name_table by_path;
    partition **all, **touched;
    uint32_t count, touched_count;
    size_t held_bytes, footer_bytes;
} writer;

static void recount(writer *w, partition *p) {
    w->held_bytes -= p->held_bytes;
    p->held_bytes = p->rows.columns ? weir_batch_size_bytes(&p->rows) : p->text.size;
    w->held_bytes += p->held_bytes;
}

/* A table's only partition keeps its memory for the next rows. */
static void release_rows(writer *w, partition *p, bool keeps) {
    p->text.size = 0;
    if (p->rows.columns) weir_batch_truncate(&p->rows, 0);
    if (!keeps) {
        weir_buffer_free(&p->text);
        if (p->rows.columns) weir_batch_free(&p->rows);
        p->rows = (weir_batch){0};
    }
    w->held_bytes -= p->held_bytes;
    p->held_bytes = 0;
}

static void drop_file(writer *w, partition *p) {
    w->footer_bytes -= p->tally.groups.size;
    weir_buffer_free(&p->tally.groups);
    p->tally = (parquet_tally){0};
    fs_free_draft(&w->table.fs, &p->draft);
}

/* Names sort in the order of writing. */
static void begin_file(writer *w, partition *p) {
    const weir_context *c = w->table.context;
    w->named_ms = WEIR_MAX(w->named_ms, weir_wall_clock_ms());
    p->begun_ms = w->now_ms;
    p->draft.location = weir_format("%s/.%u-part-%013" PRId64 "-%.8s%.12s-%08" PRIu64 "%s", w->staging, c->attempt,
                                    w->named_ms, c->job_id, w->tag.text, w->file_count++, w->parquet ? ".parquet" : "");
}

static weir_status flush(writer *w, partition *p, bool ends, weir_error *err) {
    if (!p->draft.location) return WEIR_OK;
    w->bytes.size = 0;
    w->footer_bytes -= p->tally.groups.size;
    if (weir_batch_rows(&p->rows)) parquet_write_group(w->parquet, &p->tally, &p->rows, &w->bytes);
    ends |= p->draft.size + w->bytes.size + p->text.size >= w->file_bytes;
    if (ends && w->parquet) parquet_write_footer(w->parquet, &p->tally, &w->bytes);
    w->footer_bytes += p->tally.groups.size;
    weir_status status = (ends ? fs_finish : fs_append)(&w->table.fs, &p->draft,
                                                        weir_buffer_value(w->parquet ? &w->bytes : &p->text), err);
    release_rows(w, p, w->count == 1);
    if (status != WEIR_OK || !ends) return status;
    pack_text(&w->done, p->path);
    pack_text(&w->done, strrchr(p->draft.location, '/') + 1);
    pack_uint(&w->done, p->draft.size);
    drop_file(w, p);
    return WEIR_OK;
}

static void drop_partitions(writer *w) {
    for (uint32_t i = 0; i < w->count; i++) {
        release_rows(w, w->all[i], false);
        drop_file(w, w->all[i]);
        weir_buffer_free(&w->all[i]->chosen);
    }
    arena_release(&w->memory);
    w->by_path = (name_table){0};
    w->all = NULL;
    w->count = 0;
}

static weir_status end_all(writer *w, weir_error *err) {
    for (uint32_t i = 0; i < w->count; i++) WEIR_TRY(flush(w, w->all[i], true, err));
    drop_partitions(w);
    return WEIR_OK;
}

static void close_writer(void *self) {
    writer *w = self;
    drop_partitions(w);
    if (w->parquet) parquet_writer_free(w->parquet);
    format_close(&w->codec);
    weir_buffer_free(&w->path);
    weir_buffer_free(&w->bytes);
    weir_buffer_free(&w->done);
    free(w->touched);
    file_table_close(&w->table);
    free(w);
}

static weir_status start(writer *w, const weir_context *context, weir_error *err) {
    file_table *t = &w->table;
    WEIR_TRY(file_table_open(context, t, err));
    WEIR_TRY(file_table_open_codec(t, true, &w->codec, err));
    if (!t->format) w->parquet = parquet_writer_new(context, w->codec.fields);
    w->staging = files_staging(t);
    w->tag = id_new();
    w->values = arena_alloc(&t->memory, t->table->partition_key.count, sizeof *w->values);
    w->file_bytes = (uint64_t)weir_option_int(&t->table->options, "sink.rolling-policy.file-size");
    w->flush_bytes = t->format ? TEXT_WRITE_BYTES : (uint64_t)weir_option_int(&t->table->options, "parquet.block.size");
    w->flush_bytes = WEIR_MIN(w->flush_bytes, w->file_bytes);
    w->checked_ms = weir_clock_ms();
    file_facts facts;
    WEIR_TRY(fs_stat(&t->fs, w->staging, &facts, err));
    if (facts.kind == FILE_FOLDER) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0},
                   "cannot write table \"%s\": this host does not see the folder %.600s, which the JobManager has made",
                   t->table->name, w->staging);
    weir_hint(err, "Put the table on HDFS, or on a disk that all hosts share.");
    return WEIR_INVALID;
}

static weir_status open_writer(const weir_context *context, weir_writer_host *host, void **out, weir_error *err) {
    writer *w = *out = weir_alloc(1, sizeof *w);
    w->host = host;
    weir_status status = start(w, context, err);
    if (status != WEIR_OK) close_writer(w);
    return status;
}

/* err has the cause, and perhaps the remedy. */
static weir_status refuse(writer *w, const weir_batch *rows, uint32_t row, weir_error *err) {
    format_fail(&w->codec, "%s", err->message);
    char *remedy = weir_strdup(err->hint);
    w->codec.remedy = *remedy ? remedy : NULL;
    weir_status status = format_refuse_row(&w->codec, rows, row, err);
    w->codec.remedy = NULL;
    free(remedy);
    return status;
}

static weir_status find_partition(writer *w, const weir_batch *rows, uint32_t row, partition **out, weir_error *err) {
    weir_key key = w->table.table->partition_key;
    for (uint32_t i = 0; i < key.count; i++) w->values[i] = weir_column_value(&rows->columns[key.columns[i]], row);
    w->path.size = 0;
    WEIR_TRY(partition_format(&w->table, w->values, &w->path, err));
    const char *path = weir_buffer_text(&w->path);
    if ((*out = names_get(&w->by_path, path))) return WEIR_OK;
    WEIR_TRY(policy_check_partition(&w->table, &w->memory, path, err));
    partition *p = *out = *ARENA_PUSH(&w->memory, w->all, w->count) = arena_alloc(&w->memory, 1, sizeof *p);
    p->path = arena_strdup(&w->memory, path);
    *names_put(&w->memory, &w->by_path, p->path) = p;
    return WEIR_OK;
}

static bool encode_line(writer *w, const weir_batch *rows, uint32_t row, weir_buffer *out) {
    format_codec *c = &w->codec;
    size_t start = out->size;
    if (!format_encode(c, rows, row, out)) return false;
    weir_buffer_append_byte(out, '\n');
    size_t size = out->size - start;
    const uint8_t *line = out->data + start;
    if (!c->is_null && !(c->format->is_bare && (memchr(line, '\n', size - 1) || (size > 1 && line[size - 2] == '\r'))))
        return true;
    out->size = start;
    return format_fail(c, c->is_null ? "a line cannot be NULL" : "it holds a line end");
}

static weir_status add_line(writer *w, partition *p, const weir_batch *rows, uint32_t row, weir_error *err) {
    if (!encode_line(w, rows, row, &p->text)) return format_refuse_row(&w->codec, rows, row, err);
    if (!p->draft.location) begin_file(w, p);
    p->used_ms = w->now_ms;
    recount(w, p);
    return p->text.size >= w->flush_bytes || p->draft.size + p->text.size >= w->file_bytes ? flush(w, p, false, err)
                                                                                           : WEIR_OK;
}

static weir_status choose(writer *w, partition *p, const weir_batch *rows, uint32_t row, weir_error *err) {
    if (parquet_writer_is_choosy(w->parquet) && !parquet_writer_takes(w->parquet, rows, w->codec.columns, row, err))
        return refuse(w, rows, row, err);
    if (!p->chosen.size) w->touched[w->touched_count++] = p;
    weir_buffer_append(&p->chosen, &row, sizeof row);
    return WEIR_OK;
}

static weir_status gather(writer *w, partition *p, const weir_batch *rows, weir_error *err) {
    uint32_t count = (uint32_t)(p->chosen.size / sizeof count);
    const uint32_t *chosen = count == weir_batch_rows(rows) ? NULL : (const uint32_t *)p->chosen.data;
    if (!p->rows.columns) weir_batch_init(&p->rows, w->codec.fields);
    for (uint32_t i = 0; i < w->codec.fields.count; i++)
        weir_column_gather(&p->rows.columns[i], &rows->columns[w->codec.columns[i]], chosen, count);
    memset(weir_buffer_reserve(&p->rows.kinds, count), WEIR_INSERT, count);
    p->rows.kinds.size += count;
    weir_buffer_free(&p->chosen);
    if (!p->draft.location) begin_file(w, p);
    p->used_ms = w->now_ms;
    recount(w, p);
    return p->held_bytes >= w->flush_bytes ? flush(w, p, false, err) : WEIR_OK;
}

static weir_status keep_within_memory(writer *w, weir_error *err) {
    if (w->footer_bytes > MAX_FOOTER_BYTES ||
        (size_t)w->count * (w->parquet ? w->codec.fields.count : 1) > MAX_OPEN_COLUMNS)
        return end_all(w, err);
    if (w->held_bytes <= MAX_HELD_BYTES) return WEIR_OK;
    size_t least = w->held_bytes / w->count / 2;
    for (uint32_t i = 0; i < w->count; i++)
        if (w->all[i]->held_bytes >= least) WEIR_TRY(flush(w, w->all[i], false, err));
    return WEIR_OK;
}

static weir_status write_rows(void *self, const weir_batch *rows, weir_error *err) {
    writer *w = self;
    weir_key key = w->table.table->partition_key;
    w->now_ms = weir_clock_ms();
    w->touched = weir_realloc(w->touched, weir_batch_rows(rows), sizeof(partition *));
    w->touched_count = 0;
    partition *p = NULL;
    for (uint32_t row = 0; row < weir_batch_rows(rows); row++) {
        bool is_as_before = p && (!key.count || weir_batch_keys_equal(rows, row, rows, row - 1, key));
        if (!is_as_before && find_partition(w, rows, row, &p, err) != WEIR_OK) {
            p = NULL;
            WEIR_TRY(refuse(w, rows, row, err));
        } else {
            WEIR_TRY(w->parquet ? choose(w, p, rows, row, err) : add_line(w, p, rows, row, err));
        }
    }
    for (uint32_t i = 0; i < w->touched_count; i++) WEIR_TRY(gather(w, w->touched[i], rows, err));
    return keep_within_memory(w, err);
}

static weir_status roll_by_time(void *self, int *again_in_ms, weir_error *err) {
    writer *w = self;
    const weir_options *options = &w->table.table->options;
    int64_t now_ms = weir_clock_ms(),
            interval_ms = WEIR_MAX(1, weir_option_int(options, "sink.rolling-policy.check-interval"));
    if (now_ms - w->checked_ms >= interval_ms) {
        int64_t age_ms = weir_option_int(options, "sink.rolling-policy.rollover-interval"),
                rest_ms = weir_option_int(options, "sink.rolling-policy.inactivity-interval");
        w->checked_ms = now_ms;
        for (uint32_t i = 0; i < w->count; i++)
            if (now_ms - w->all[i]->begun_ms >= age_ms || now_ms - w->all[i]->used_ms >= rest_ms)
                WEIR_TRY(flush(w, w->all[i], true, err));
    }
    if (w->count) *again_in_ms = (int)WEIR_MIN(interval_ms - (now_ms - w->checked_ms), INT32_MAX);
    return WEIR_OK;
}

static weir_status prepare_commit(void *self, uint64_t checkpoint, weir_buffer *committable, weir_error *err) {
    (void)checkpoint;
    writer *w = self;
    const weir_options *options = &w->table.table->options;
    WEIR_TRY(end_all(w, err));
    bool needs_watermark = weir_option_is(options, FILE_COMMIT "trigger", "partition-time");
    if (w->done.size) WEIR_TRY(fs_sync_folder(&w->table.fs, w->staging, err));
    if (!w->done.size && !needs_watermark) return WEIR_OK;
    uint64_t joined_bytes = weir_option_given(options, "compaction.file-size")
                                ? (uint64_t)weir_option_int(options, "compaction.file-size")
                                : w->file_bytes;
    weir_watermark watermark = w->host->watermark(w->host);
    pack_uint(committable, COMMITTABLE_FORMAT);
    pack_uint(committable, weir_option_bool(options, "auto-compaction") ? joined_bytes : 0);
    pack_int(committable, watermark.ms);
    pack_uint(committable, watermark.idle);
    weir_buffer_append(committable, w->done.data, w->done.size);
    weir_buffer_free(&w->done);
    return WEIR_OK;
}

const weir_writer files_writer = {.open = open_writer,
                                  .write = write_rows,
                                  .idle = roll_by_time,
                                  .prepare_commit = prepare_commit,
                                  .close = close_writer};
