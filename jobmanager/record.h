/* A job's durable record: all that is needed to list it, or to go on with it after its process has died. */
#ifndef JOBMANAGER_RECORD_H
#define JOBMANAGER_RECORD_H

#include "common/job_status.h"

#define RECORD_FORMAT 1

/* Stored: add at the end. */
typedef enum { HOOK_INITIALIZE, HOOK_FINALIZE, HOOK_ABORT, HOOK_KINDS } hook_kind;

typedef struct {
    const char *operator_id;
    hook_kind kind;
} hook_note;

/* {0} is a valid empty record. */
typedef struct {
    arena memory;
    /* Its state is JOB_RUNNING while the job is under way. Progress, metrics and TaskManagers are not stored. */
    job_status status;
    job_state outcome; /* once the job has begun to conclude; JOB_RUNNING before */
    const char *label; /* which job of its script `weir run` takes it for; "" for others */
    uint32_t attempt;
    hook_note *hooks; /* those that completed */
    uint32_t hook_count;
    weir_buffer graph; /* encoded. It holds passwords, so a finished job's is dropped. */
} job_record;

void record_encode(const job_record *record, weir_buffer *out);
bool record_decode(weir_bytes encoded, job_record *record);
void record_free(job_record *record);
bool record_has_hook(const job_record *record, const char *operator_id, hook_kind kind);
void record_note_hook(job_record *record, const char *operator_id, hook_kind kind);
/* Makes a job that had ended unfinished again, so that it concludes anew. */
void record_reopen(job_record *record);
/* Forgets its checkpoints and hooks, for a job whose sinks have dropped what it had written. */
void record_start_over(job_record *record);

#endif
