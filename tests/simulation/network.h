/* Stands in for common/transport.c, and keeps its promise and no more: a connection delivers in order or closes.
 * So messages are late, overtake those of other connections, and are lost with all that follows them. */
#ifndef TESTS_SIMULATION_NETWORK_H
#define TESTS_SIMULATION_NETWORK_H

#include "common/transport.h"
#include "world.h"

#define NETWORK_HOSTS 8

/* For the present process. An address's port is its host. */
transport *network_attach(void);
/* Closes the connections of a process that has died. */
void network_detach(const sim_process *p);
/* Nothing passes between two hosts for this long. */
void network_cut(uint32_t host, uint32_t other, int64_t ms);
bool network_is_cut(uint32_t host, uint32_t other);

#endif
