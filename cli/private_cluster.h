/* A JobManager within this process, and TaskManagers that are its children. */
#ifndef CLI_PRIVATE_CLUSTER_H
#define CLI_PRIVATE_CLUSTER_H

#include "cli/client.h"
#include "common/storage.h"

#define MAX_TASKMANAGERS 128

typedef struct {
    const weir_options *settings;
    storage *store; /* or NULL */
    uint32_t taskmanagers, slots;
    bool takes_savepoints; /* so checkpoints are kept even without a store */
} cluster_shape;

/* As client_session. It catches signals, and ends the jobs that use leaves running. */
int private_cluster_session(const arguments *args, cluster_shape shape, int (*use)(client *c, void *data), void *data);

#endif
