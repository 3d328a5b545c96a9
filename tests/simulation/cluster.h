/* Real JobManagers and TaskManagers, each on a host of its own, and the faults that befall them. */
#ifndef TESTS_SIMULATION_CLUSTER_H
#define TESTS_SIMULATION_CLUSTER_H

#include "common/address.h"
#include "weir/options.h"

enum { CLUSTER_TASKMANAGERS = 3, CLUSTER_SLOTS = 2, CLUSTER_FREE_HOST = 6 };

/* A sink that cannot fence is safe only as long as no TaskManager freezes. */
void cluster_start(const weir_options *settings, bool has_standby, bool taskmanagers_freeze);
const address *cluster_jobmanagers(uint32_t *count);
void cluster_inject_fault(void);
void cluster_require_one_leader(void);

#endif
