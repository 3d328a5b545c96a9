/* Finds the leading JobManager among a list of addresses, for clients and TaskManagers. */
#ifndef COMMON_DISCOVERY_H
#define COMMON_DISCOVERY_H

#include "common/transport.h"

typedef struct discovery discovery;

typedef struct {
    connection *connection; /* the callee's from now on: it must set its events */
    address address;
    uint64_t epoch;
    int64_t heartbeat_interval_ms, heartbeat_timeout_ms;
} leader;

/* Tries all addresses until one answers, then calls found once. Borrows the addresses. */
discovery *discovery_start(transport *t, const address *addresses, uint32_t count,
                           void (*found)(void *owner, const leader *l), void *owner);
/* Why there is no leader yet, as a phrase. */
const char *discovery_problem(const discovery *d);
/* Allowed within found. NULL is allowed. */
void discovery_free(discovery *d);

#endif
