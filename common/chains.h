/* How a graph falls into tasks at its present parallelism. A chain is a tree of nodes that share a thread, named by its
 * head. A task is one subtask of one chain, and slot n runs subtask n of every chain. */
#ifndef COMMON_CHAINS_H
#define COMMON_CHAINS_H

#include "common/graph.h"

#define CHAINS_NO_TASK UINT32_MAX

/* How rows reach a node along one of its edges. GRAPH_FORWARD means that it is chained to that input. A hash edge is
 * never chained, even at parallelism 1, so that reading and writing overlap. */
graph_exchange chains_exchange(const graph *g, const graph_node *node, const graph_edge *edge);
/* A head has a channel from each subtask of each input, in that order. This counts those before an edge, which may be
 * the one past the last. */
uint32_t chains_channels_before(const graph *g, const graph_node *node, const graph_edge *edge);
/* The edge that a channel belongs to, and the subtask at its other end. NULL if there is no such channel. */
const graph_edge *chains_channel_edge(const graph *g, const graph_node *node, uint32_t channel, uint32_t *subtask);
uint32_t chains_head(const graph *g, uint32_t node);
uint32_t chains_task_count(const graph *g);
/* Tasks are numbered by head, then subtask. CHAINS_NO_TASK if node is no head or has no such subtask. */
uint32_t chains_task_index(const graph *g, uint32_t node, uint32_t subtask);

/* The top bits, because hash tables downstream use the low ones. Stored state depends on this. */
static inline uint32_t chains_key_group(uint64_t hash) {
    return (uint32_t)((hash >> 32) * GRAPH_KEY_GROUPS >> 32);
}

static inline uint32_t chains_key_group_owner(uint32_t group, uint32_t parallelism) {
    return group * parallelism / GRAPH_KEY_GROUPS;
}

#endif
