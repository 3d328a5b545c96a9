/* Parquet files, read and written. Errors are phrases about "it", the file: the caller says which that is. */
#ifndef CONNECTORS_PARQUET_PARQUET_H
#define CONNECTORS_PARQUET_PARQUET_H

#include "connectors/formats/options.h"
#include "weir/context.h"

#define PARQUET_UNWANTED UINT32_MAX
#define PARQUET_MAX_PART_BYTES ((size_t)512 << 20)

// clang-format off
#define PARQUET_OPTIONS \
    FORMAT_CHOICE("parquet.compression", "SNAPPY|GZIP|ZSTD|LZ4_RAW|UNCOMPRESSED", "SNAPPY", "Of what is written."), \
    {.key = "parquet.block.size", .type = WEIR_OPTION_SIZE, .fallback = "128mb", .min = 1, \
     .doc = "A row group ends at this size, or when the writer's memory is full."}, \
    {.key = "parquet.page.size", .type = WEIR_OPTION_SIZE, .fallback = "1mb", .min = 1, .doc = "A page ends here."}, \
    FORMAT_FLAG("parquet.enable.dictionary", "true", "Values that repeat are written once."), \
    {.key = "parquet.dictionary.page.size", .type = WEIR_OPTION_SIZE, .fallback = "1mb", \
     .doc = "A column whose dictionary would be larger gets none."}, \
    FORMAT_FLAG("parquet.utc-timezone", NULL, \
                "Whether a stored TIMESTAMP is a wall clock, and not an instant. Unset, the file's writer decides."), \
    FORMAT_FLAG("parquet.write.int64.timestamp", "false", "Timestamps are written as INT64, and not as INT96."), \
    FORMAT_CHOICE("parquet.timestamp.time.unit", "millis|micros|nanos", "micros", "The unit of those."), \
    {.key = "parquet.batch-size", .doc = "No meaning in Weir, whose batches have one size."}, \
    {.key = "parquet.writer.max-padding", .doc = "No meaning in Weir, which pads nothing."}
// clang-format on

typedef struct {
    /* Appends that many bytes, or as many as there are. */
    weir_status (*read)(void *owner, uint64_t offset, size_t size, weir_buffer *out, weir_error *err);
    void *owner;
    uint64_t size;
    size_t max_part_bytes; /* of the footer, a page or a value */
} parquet_input;

typedef struct {
    parquet_input input;
    const weir_context *context;
    weir_schema fields;
    const uint32_t *columns; /* for each, its column of the rows, or PARQUET_UNWANTED */
    uint64_t start, end;     /* only row groups that start within these bytes are read */
    uint64_t skipped_rows;   /* of those */
} parquet_scan;

typedef struct parquet_reader parquet_reader;

/* Close it whether or not this succeeds. */
weir_status parquet_reader_open(const parquet_scan *scan, parquet_reader **out, weir_error *err);
/* The first wanted column that the file lacks, and that reads as NULL; or NULL. */
const char *parquet_reader_missing(const parquet_reader *p);
/* Appends rows, in the wanted columns, until the batch is full. None at the end. */
weir_status parquet_reader_read(parquet_reader *p, weir_batch *rows, weir_error *err);
void parquet_reader_close(parquet_reader *p);

/* What a file's footer will say of the row groups so far. {0} has none. */
typedef struct {
    weir_buffer groups;
    uint32_t group_count;
    uint64_t rows, offset; /* offset: the size of the file */
} parquet_tally;

/* One serves any number of files. Each call appends what comes next in the tally's file. */
typedef struct parquet_writer parquet_writer;

parquet_writer *parquet_writer_new(const weir_context *context, weir_schema fields);
/* False, with a phrase in err, if a value of the row cannot be written. columns has one for each field. */
bool parquet_writer_takes(parquet_writer *w, const weir_batch *rows, const uint32_t *columns, uint32_t row,
                          weir_error *err);
/* Whether that can happen at all. */
bool parquet_writer_is_choosy(const parquet_writer *w);
void parquet_write_group(parquet_writer *w, parquet_tally *tally, const weir_batch *rows, weir_buffer *out);
void parquet_write_footer(parquet_writer *w, parquet_tally *tally, weir_buffer *out);
void parquet_writer_free(parquet_writer *w);

/* Joins files that one job wrote. Start with {0}. */
typedef struct {
    parquet_tally tally;
    weir_buffer footer; /* of the last file */
} parquet_merger;

/* Tells which bytes of a file come next in the joined one. */
weir_status parquet_merge_file(parquet_merger *m, const parquet_input *input, uint64_t *start, uint64_t *end,
                               weir_error *err);
/* Appends the end of the joined file, and frees the merger. */
void parquet_merge_end(parquet_merger *m, weir_buffer *out);

#endif
