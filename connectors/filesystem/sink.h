/* What the writers of a table's files and its hooks share.
 *
 * A writer's files wait in the job's staging folder, <table>/_weir/<job>-<operator>, as .<attempt>-<name>. Once a
 * checkpoint that lists them is durable, the JobManager moves each to <table><partition>/<name>. Every step can be
 * repeated, and an older attempt can only add files that no checkpoint lists. */
#ifndef CONNECTORS_FILESYSTEM_SINK_H
#define CONNECTORS_FILESYSTEM_SINK_H

#include "connectors/filesystem/table.h"

/* A committable is this number, the size up to which files are joined (or 0), the watermark's time and idleness, and
 * then each file's partition, staged name and size. */
#define COMMITTABLE_FORMAT 1
#define FILES_OWN_FOLDER "/_weir"

typedef struct {
    const char *partition, *name;
    uint64_t size;
    uint64_t checkpoint, joined_bytes;
} staged_file;

/* These allocate in the table's memory. */
const char *files_staging(file_table *t);
/* Eight characters that stand for the sink, in any job. */
const char *files_operator_tag(file_table *t);
/* Where a partition's files belong. Makes that folder. */
weir_status files_prepare_partition(file_table *t, const char *partition, file_partition *out, weir_error *err);
/* For a staged file that is gone, and has not been committed. */
weir_status files_fail_lost(const file_table *t, const char *location, weir_error *err);

/* Joins staged files into one, which takes their place. It is at *out, unless it has moved on already. */
weir_status files_join(file_table *t, const staged_file *files, uint32_t count, const char **out, weir_error *err);

/* Partition commit. */
bool policy_has_delay(const weir_table *table);
/* For a writer, which had better fail than store a partition that has no time. */
weir_status policy_check_partition(file_table *t, arena *memory, const char *partition, weir_error *err);
weir_status policy_commit(file_table *t, const file_partition *partition, weir_error *err);
/* Commits the partitions that have got files, or notes that they wait. Then commits those whose wait is over. */
weir_status policy_advance(file_table *t, const char *const *partitions, const file_partition *places, uint32_t count,
                           int64_t watermark_ms, weir_error *err);
weir_status policy_commit_all(file_table *t, weir_error *err);
/* For a job that starts from a savepoint: takes over the partitions that its forerunner has left waiting. */
weir_status policy_adopt(file_table *t, weir_error *err);

/* INSERT OVERWRITE: files are committed to this folder within the staging folder, and swapped in at the end. */
#define OVERWRITE_NEW "/new"
weir_status overwrite_swap(file_table *t, weir_error *err);
weir_status overwrite_undo(file_table *t, weir_error *err);

#endif
