/* One attempt of a job, on the event loop: where its slots are, what is sent there, and the checkpoint that is being
 * gathered. Deciding is the lifecycle's job. */
#ifndef JOBMANAGER_ATTEMPT_H
#define JOBMANAGER_ATTEMPT_H

#include "common/graph.h"
#include "common/job_status.h"
#include "jobmanager/members.h"

typedef struct {
    member *member; /* NULL once it is lost */
    job_metrics metrics;
} attempt_host;

typedef struct {
    const graph *graph;
    message stamp; /* epoch, job and attempt, for all that it sends */
    attempt_host *hosts;
    uint32_t *host_of_slot;
    uint32_t host_count, slot_count, task_count;
    weir_buffer handles;    /* of the checkpoint in flight */
    weir_buffer *snapshots; /* by task: the chunks that came ahead of its acknowledgement */
} attempt;

attempt *attempt_new(const graph *g, member *const *by_slot, message stamp);
/* Gives the slots back. */
void attempt_free(attempt *a);
/* The host's number, or -1. */
int32_t attempt_find_host(const attempt *a, const member *m);

/* Sends the graph to every host, and each key group among the handles to the task that now owns it. */
void attempt_deploy(attempt *a, bool durable, uint64_t checkpoint, weir_bytes handles);
void attempt_broadcast(attempt *a, message_type type, uint64_t number);
/* To the host of m's subtask. */
void attempt_send(attempt *a, message m);

void attempt_drop_checkpoint(attempt *a);
/* Adds the task's snapshot to the handles. False if it is malformed. */
bool attempt_accept_snapshot(attempt *a, uint32_t task);
job_metrics attempt_metrics(const attempt *a);

#endif
