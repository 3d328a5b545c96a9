/* A table that is files in folders. The connectors filesystem and hive differ in their `plan`, and in who knows the
 * table's location, format and partitions: all their other calls are those at the end of this file. */
#ifndef CONNECTORS_FILESYSTEM_TABLE_H
#define CONNECTORS_FILESYSTEM_TABLE_H

#include "common/options.h"
#include "connectors/files/file_system.h"
#include "connectors/formats/format.h"
#include "weir/connector.h"

typedef struct {
    const char *const *values; /* one for each partition key, not escaped. default_name stands for NULL. */
    const char *location;
} file_partition;

typedef struct file_table file_table;

/* A metastore. Its calls allocate in the table's memory. */
typedef struct {
    /* Reads `address`, and sets the table's second group of members. It is called in every process that uses the table.
     */
    weir_status (*open)(file_table *t, weir_error *err);
    /* Of a partitioned table. Leaves out those that fail file_partition_may_match, and refuses one of another format.
     */
    weir_status (*list)(file_table *t, file_partition **out, uint32_t *count, weir_error *err);
    /* Files are about to change in a partition or, if values is NULL, in a table that has none. Changes the location,
     * which starts as the usual one, if the partition exists elsewhere. */
    weir_status (*prepare)(file_table *t, file_partition *partition, weir_error *err);
    /* Unless it exists. */
    weir_status (*add)(file_table *t, const file_partition *partition, weir_error *err);
    void (*close)(file_table *t); /* also after a failed open */
} file_registry;

struct file_table {
    const weir_context *context;
    const weir_table *table;
    arena memory;
    weir_options conf; /* Hadoop's */
    file_system fs;
    const file_registry *registry; /* or NULL */
    weir_bytes address;
    const char *fixed_partition; /* the path of the one that the INSERT names in full, or NULL */

    const char *location;     /* with no slash at its end. */
    const format *format;     /* NULL for Parquet */
    const char *prefix;       /* of the format's options */
    const char *default_name; /* stands for NULL in a partition */
    uint32_t header_lines;    /* at the start of each file */
    int64_t monitor_ms;       /* how often to look for new files, or 0 to read those that there are */
    void *state;              /* the registry's */
};

extern const file_registry hive_registry; /* in connectors/hive/registry.c */

#define FILE_HIVE_DEFAULT_NAME_KEY "hive.exec.default.partition.name"
#define FILE_HIVE_DEFAULT_NAME "__HIVE_DEFAULT_PARTITION__"

/* For `plan`. address is the location, or for a Hive table whatever its registry needs. */
weir_status file_table_plan(const weir_context *context, bool is_hive, const weir_options *conf, weir_bytes address,
                            weir_error *err);
/* For a sink's `plan`: checks the options of FILE_SINK_OPTIONS. */
weir_status file_table_plan_sink(const weir_context *context, bool is_hive, weir_sink_traits *traits, weir_error *err);

/* Close it whether or not this succeeds. It must not move in between. */
weir_status file_table_open(const weir_context *context, file_table *t, weir_error *err);
void file_table_close(file_table *t);
/* Opens the table, makes the call, and closes it. */
weir_status file_table_use(const weir_context *context, weir_status (*call)(file_table *t, weir_error *err),
                           weir_error *err);
/* The columns that are in the files, and where each is in the table's rows. It opens the format, unless that is
 * Parquet. Call format_close whether or not it succeeds. */
weir_status file_table_open_codec(file_table *t, bool writes, format_codec *codec, weir_error *err);
/* Sets `format`, `prefix` and the like from the options of a filesystem table. */
weir_status filesystem_describe(file_table *t, weir_error *err);
/* False if the query wants no row of the partition. */
bool file_partition_may_match(const file_table *t, const char *const *values);

#define FILE_COMMIT "sink.partition-commit."
#define FILE_TIME "partition.time-extractor."

// clang-format off
#define FILE_SINK_OPTIONS \
    {.key = "sink.rolling-policy.file-size", .type = WEIR_OPTION_SIZE, .fallback = "128mb", .min = 1, \
     .doc = "A file ends at this size, and at each checkpoint."}, \
    {.key = "sink.rolling-policy.rollover-interval", .type = WEIR_OPTION_DURATION, .fallback = "30min", \
     .doc = "A file ends at this age."}, \
    {.key = "sink.rolling-policy.inactivity-interval", .type = WEIR_OPTION_DURATION, .fallback = "30min", \
     .doc = "A file ends when it has had no row for this long."}, \
    {.key = "sink.rolling-policy.check-interval", .type = WEIR_OPTION_DURATION, .fallback = "1min", \
     .doc = "How often those two are looked at."}, \
    {.key = "auto-compaction", .type = WEIR_OPTION_BOOLEAN, .fallback = "false", \
     .doc = "The files of one checkpoint and partition are joined before they appear."}, \
    {.key = "compaction.file-size", .type = WEIR_OPTION_SIZE, .min = 1, \
     .doc = "Up to this size. The default is the rolling policy's."}, \
    {.key = "compaction.parallelism", .doc = "No meaning in Weir, whose JobManager joins the files."}, \
    {.key = "sink.shuffle-by-partition.enable", .type = WEIR_OPTION_BOOLEAN, \
     .doc = "No meaning in Weir. For fewer files, set auto-compaction."}, \
    {.key = FILE_COMMIT "policy.kind", \
     .doc = "What committing a partition does: metastore (the default of a Hive table), success-file, or both."}, \
    {.key = FILE_COMMIT "policy.class", .doc = "Refused: Weir runs no Java."}, \
    {.key = FILE_COMMIT "success-file.name", .fallback = "_SUCCESS", .doc = "Must start with _ or a dot."}, \
    {.key = FILE_COMMIT "trigger", .type = WEIR_OPTION_CHOICE, .choices = "process-time|partition-time", \
     .fallback = "process-time", .doc = "Whether the delay runs on the clock, or on the watermark."}, \
    {.key = FILE_COMMIT "delay", .type = WEIR_OPTION_DURATION, .fallback = "0s", \
     .doc = "From a partition's first file, or from its time, to its commit."}, \
    {.key = FILE_COMMIT "watermark-time-zone", .fallback = "UTC", \
     .doc = "The zone of a partition's time. Set it if the watermark is on a TIMESTAMP_LTZ."}, \
    {.key = FILE_TIME "kind", .type = WEIR_OPTION_CHOICE, .choices = "default", .doc = "There is no other."}, \
    {.key = FILE_TIME "class", .doc = "Refused: Weir runs no Java."}, \
    {.key = FILE_TIME "timestamp-pattern", \
     .doc = "Makes a partition's time, as in $day $hour:00:00. The default is its first value."}, \
    {.key = FILE_TIME "timestamp-formatter", .doc = "How to read that, as in yyyyMMdd HH:mm:ss."}, \
    WEIR_SINK_PARALLELISM
// clang-format on

weir_status files_check_source(const weir_context *context, weir_error *err);
extern const weir_enumerator files_enumerator;
extern const weir_reader files_reader;

weir_status files_check_sink(const weir_context *context, weir_sink_traits *traits, weir_error *err);
weir_status files_initialize(const weir_context *context, weir_error *err);
weir_status files_recover(const weir_context *context, const weir_committable *committables, uint32_t count,
                          weir_error *err);
weir_status files_commit(const weir_context *context, const weir_committable *committables, uint32_t count,
                         weir_error *err);
weir_status files_finalize(const weir_context *context, weir_error *err);
weir_status files_abort(const weir_context *context, weir_error *err);
extern const weir_writer files_writer;

/* All members of a weir_source, and of a weir_sink, but `plan`, `check` and `metadata`. */
#define FILES_SOURCE_CALLS .enumerator = &files_enumerator, .reader = &files_reader
#define FILES_SINK_CALLS                                                                            \
    .initialize_global = files_initialize, .recover_global = files_recover, .commit = files_commit, \
    .finalize_global = files_finalize, .abort_global = files_abort, .writer = &files_writer

#endif
