#include "common/chains.h"

graph_exchange chains_exchange(const graph *g, const graph_node *node) {
    const graph_edge *edge = &node->inputs[0];
    if (edge->exchange != GRAPH_FORWARD) return edge->exchange;
    if (graph_node_parallelism(g, node) == graph_node_parallelism(g, &g->nodes[edge->from])) return GRAPH_FORWARD;
    return edge->key.count ? GRAPH_HASH : GRAPH_REBALANCE;
}

static bool is_head(const graph *g, uint32_t node) {
    return g->nodes[node].input_count == 0 || chains_exchange(g, &g->nodes[node]) != GRAPH_FORWARD;
}

uint32_t chains_head(const graph *g, uint32_t node) {
    while (!is_head(g, node)) node = g->nodes[node].inputs[0].from;
    return node;
}

static uint32_t tasks_before(const graph *g, uint32_t node) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < node; i++)
        if (is_head(g, i)) count += graph_node_parallelism(g, &g->nodes[i]);
    return count;
}

uint32_t chains_task_count(const graph *g) {
    return tasks_before(g, g->node_count);
}

uint32_t chains_task_index(const graph *g, uint32_t node, uint32_t subtask) {
    if (node >= g->node_count || !is_head(g, node) || subtask >= graph_node_parallelism(g, &g->nodes[node]))
        return CHAINS_NO_TASK;
    return tasks_before(g, node) + subtask;
}
