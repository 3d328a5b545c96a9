/* The state folder:
 *
 *   lock                         held by the one process that uses the folder
 *   epoch                        how often it has been opened
 *   jobs/ID/record               names the job's last checkpoint, so writing it is what completes one
 *   jobs/ID/checkpoint-NUMBER    state handles
 *
 * Calls block. Those for different jobs may come from different threads. */
#ifndef JOBMANAGER_STORE_H
#define JOBMANAGER_STORE_H

#include "jobmanager/record.h"

#define CHECKPOINT_FORMAT 1

typedef struct store store;

weir_status store_open(const char *path, store **out, weir_error *err);
void store_close(store *s);
/* Higher than that of every JobManager that had the folder before. */
uint64_t store_epoch(const store *s);

/* Every job's record, oldest first. The caller frees them and the array, also on failure. */
weir_status store_read_records(store *s, job_record **records, size_t *count, weir_error *err);
weir_status store_write_record(store *s, const job_record *record, weir_error *err);
weir_status store_read_checkpoint(store *s, const unique_id *job, uint64_t checkpoint, weir_buffer *handles,
                                  weir_error *err);
weir_status store_write_checkpoint(store *s, const unique_id *job, uint64_t checkpoint, weir_bytes handles,
                                   weir_error *err);
/* Keeps the newest `keep` checkpoints up to `last`. What cannot be removed now is tried again next time. */
void store_prune_checkpoints(store *s, const unique_id *job, uint64_t last, uint32_t keep);
weir_status store_remove_job(store *s, const unique_id *job, weir_error *err);

#endif
