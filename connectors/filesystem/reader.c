/* Reads one file at a time, and asks for the next when it is through. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/scan.h"
#include "connectors/filesystem/constants.h"
#include "weir/text.h"

#define READ_BYTES ((size_t)256 << 10)
#define MAX_RECORD_MIB 256

typedef struct {
    const weir_context *context;
    weir_reader_host *host;
    arena memory;
    const char *root;
    format_codec decoder;
    weir_batch batch;
    uint64_t skipped;

    arena file_memory;
    int fd; /* -1 between files */
    const char *path;
    file_split place; /* of the first byte in text */
    weir_buffer text;
    file_constant *constants;
    uint32_t constant_count;
} reader;

static void close_file(reader *r) {
    if (r->fd >= 0) close(r->fd);
    r->fd = -1;
    r->text.size = 0;
    arena_release(&r->file_memory);
}

static void close_reader(void *self) {
    reader *r = self;
    close_file(r);
    format_close(&r->decoder);
    weir_batch_free(&r->batch);
    weir_buffer_free(&r->text);
    arena_release(&r->memory);
    free(r);
}

static weir_status open_reader(const weir_context *context, weir_reader_host *host, void **out, weir_error *err) {
    reader *r = *out = weir_alloc(1, sizeof *r);
    *r = (reader){.context = context, .host = host, .fd = -1};
    r->root = filesystem_root(context->table, &r->memory);
    weir_batch_init(&r->batch, context->table->rows);
    weir_status status = filesystem_open_format(context, &r->memory, &r->decoder, err);
    if (status == WEIR_OK)
        host->request_split(host);
    else
        close_reader(r);
    return status;
}

static weir_status fail_file(const reader *r, const char *cause, const char *hint, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "cannot read %s for table \"%s\": %s", r->path, r->context->table->name,
                   cause);
    weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}

static weir_status fail_errno(const reader *r, weir_error *err) {
    return fail_file(r, strerror(errno),
                     "Every host of the cluster must be able to read the table's files, until the job ends.", err);
}

static weir_status add_split(void *self, weir_bytes split, weir_error *err) {
    reader *r = self;
    WEIR_TRY(file_split_unpack(split, &r->file_memory, &r->place, err));
    r->path = arena_format(&r->file_memory, "%s%s", r->root, r->place.path);
    struct stat facts;
    r->fd = open(r->path, O_RDONLY | O_CLOEXEC);
    if (r->fd < 0 || fstat(r->fd, &facts) != 0) return fail_errno(r, err);
    uint8_t last = 0;
    if (r->place.offset && (pread(r->fd, &last, 1, (off_t)r->place.offset - 1) != 1 || (last != '\n' && last != '\r')))
        return fail_file(r, "the part that was read before has changed",
                         "Put the file back as it was, or start the job anew.", err);
    if (file_constants(r->context->table, r->path, &facts, &r->decoder, &r->file_memory, &r->constants,
                       &r->constant_count))
        return WEIR_OK;
    return fail_file(r, weir_buffer_text(&r->decoder.fault), "Move the file, or correct the table's PARTITIONED BY.",
                     err);
}

static weir_status refuse_record(reader *r, weir_error *err) {
    char *place = weir_format("%s:%" PRIu64, r->path, r->place.lines_before + 1);
    weir_status status = format_refuse(&r->decoder, place, err);
    free(place);
    return status;
}

static weir_status take_record(reader *r, weir_bytes record, weir_error *err) {
    record.size -= record.size && record.data[record.size - 1] == '\n';
    record.size -= record.size && record.data[record.size - 1] == '\r';
    uint32_t row = weir_batch_rows(&r->batch);
    if (!format_decode(&r->decoder, record, &r->batch)) return refuse_record(r, err);
    for (; row < weir_batch_rows(&r->batch); row++)
        for (const file_constant *c = r->constants; c < r->constants + r->constant_count; c++)
            weir_column_append_value(&r->batch.columns[c->column], c->value);
    return WEIR_OK;
}

static weir_status emit(reader *r, weir_error *err) {
    weir_status status = weir_batch_rows(&r->batch) ? r->host->emit(r->host, &r->batch, err) : WEIR_OK;
    weir_batch_truncate(&r->batch, 0);
    return status;
}

static bool starts_with(weir_bytes text, const char *mark) {
    return text.size >= strlen(mark) && memcmp(text.data, mark, strlen(mark)) == 0;
}

static uint64_t count_lines(weir_bytes record) {
    uint64_t count = 1;
    for (const uint8_t *at = record.data, *last = at + record.size - 1; (at = memchr(at, '\n', (size_t)(last - at)));
         at++)
        count++;
    return count;
}

static weir_status take_records(reader *r, bool is_all, weir_error *err) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    weir_bytes rest = weir_buffer_view(&r->text);
    if (!r->place.offset && (starts_with(rest, "\xff\xfe") || starts_with(rest, "\xfe\xff")))
        return fail_file(r, "it is UTF-16", "Save it as UTF-8.", err);
    while (rest.size) {
        size_t mark_size = !r->place.offset && starts_with(rest, byte_order_mark) ? strlen(byte_order_mark) : 0;
        weir_bytes record = {rest.data + mark_size, rest.size - mark_size};
        size_t size = format_measure(&r->decoder, record);
        if (!size && !is_all) break;
        if (size) record.size = size;
        if (record.size) WEIR_TRY(take_record(r, record, err));
        if (record.size) r->place.lines_before += count_lines(record);
        r->place.offset += mark_size + record.size;
        scan_skip(&rest, mark_size + record.size);
        if (weir_batch_is_full(&r->batch)) WEIR_TRY(emit(r, err));
    }
    if (rest.size) memmove(r->text.data, rest.data, rest.size);
    r->text.size = rest.size;
    return emit(r, err);
}

static weir_status read_more(reader *r, weir_error *err) {
    if (r->text.size >= (size_t)MAX_RECORD_MIB << 20)
        return fail_file(r,
                         arena_format(&r->file_memory, "the record in line %" PRIu64 " is longer than %d MiB",
                                      r->place.lines_before + 1, MAX_RECORD_MIB),
                         "Look for a quote that is not closed, and put each record on a line of its own.", err);
    /* Doubling keeps the time for a long record in proportion to it. */
    size_t wanted = WEIR_MAX(READ_BYTES, r->text.size);
    ssize_t size = pread(r->fd, weir_buffer_reserve(&r->text, wanted), wanted, (off_t)(r->place.offset + r->text.size));
    if (size < 0) return fail_errno(r, err);
    r->text.size += (size_t)size;
    WEIR_TRY(take_records(r, size == 0, err));
    if (size) return WEIR_OK;
    if (r->skipped)
        weir_warn(r->context, "left out %" PRIu64 " line%s of %s that could not be read", r->skipped,
                  r->skipped == 1 ? "" : "s", r->path);
    r->skipped = 0;
    close_file(r);
    r->host->request_split(r->host);
    return WEIR_OK;
}

static weir_status poll_reader(void *self, bool no_more_splits, weir_poll *result, weir_error *err) {
    reader *r = self;
    result->state = r->fd >= 0 ? WEIR_POLL_MORE : no_more_splits ? WEIR_POLL_END : WEIR_POLL_IDLE;
    return r->fd >= 0 ? read_more(r, err) : WEIR_OK;
}

static weir_status snapshot(void *self, uint64_t checkpoint, weir_error *err) {
    (void)checkpoint, (void)err;
    reader *r = self;
    if (r->fd < 0) return WEIR_OK;
    weir_buffer split = {0};
    file_split_pack(&split, r->place);
    r->host->save_split(r->host, weir_buffer_view(&split));
    weir_buffer_free(&split);
    return WEIR_OK;
}

const weir_reader filesystem_reader = {
    .open = open_reader, .add_split = add_split, .poll = poll_reader, .snapshot = snapshot, .close = close_reader};
