/* The TaskManager: joins the leading JobManager, keeps its lease by heartbeats, and runs what is deployed to it.
 * When it loses the JobManager it cancels its tasks and joins anew. */
#ifndef TASKMANAGER_TASKMANAGER_H
#define TASKMANAGER_TASKMANAGER_H

#include "common/transport.h"
#include "weir/options.h"

typedef struct taskmanager taskmanager;

typedef struct {
    const address *jobmanagers; /* borrowed */
    uint32_t jobmanager_count;
    address listen;        /* resolved */
    const char *advertise; /* the host under which its peers reach it, or NULL for that of listen */
    uint32_t slots;
    const weir_options *settings; /* borrowed for the call */
} taskmanager_config;

weir_status taskmanager_start(transport *t, const taskmanager_config *config, taskmanager **out, weir_error *err);
/* Asks the JobManager to move its jobs elsewhere, each at a checkpoint. */
void taskmanager_drain(taskmanager *tm);
bool taskmanager_is_drained(const taskmanager *tm);
/* Leaves the cluster and cancels its tasks. */
void taskmanager_leave(taskmanager *tm);
bool taskmanager_has_left(const taskmanager *tm);
/* Only once it has left. */
void taskmanager_free(taskmanager *tm);

#endif
