#include "jobmanager/attempt.h"

#include "common/chains.h"
#include "common/state.h"

attempt *attempt_new(const graph *g, member *const *by_slot, message stamp) {
    attempt *a = weir_alloc(1, sizeof *a);
    *a = (attempt){.graph = g, .stamp = stamp, .slot_count = graph_slots(g), .task_count = chains_task_count(g)};
    a->host_of_slot = weir_alloc(a->slot_count, sizeof *a->host_of_slot);
    a->snapshots = weir_alloc(a->task_count, sizeof *a->snapshots);
    for (uint32_t slot = 0; slot < a->slot_count; slot++) {
        if (attempt_find_host(a, by_slot[slot]) < 0)
            *WEIR_PUSH(a->hosts, a->host_count) = (attempt_host){by_slot[slot], {.lag_ms = -1}};
        a->host_of_slot[slot] = (uint32_t)attempt_find_host(a, by_slot[slot]);
    }
    return a;
}

static member *member_of_slot(const attempt *a, uint32_t slot) {
    return a->hosts[a->host_of_slot[slot]].member;
}

void attempt_free(attempt *a) {
    if (!a) return;
    for (uint32_t slot = 0; slot < a->slot_count; slot++)
        if (member_of_slot(a, slot)) member_of_slot(a, slot)->free_slots++;
    attempt_drop_checkpoint(a);
    free(a->snapshots);
    free(a->host_of_slot);
    free(a->hosts);
    free(a);
}

int32_t attempt_find_host(const attempt *a, const member *m) {
    for (uint32_t i = 0; i < a->host_count; i++)
        if (a->hosts[i].member == m) return (int32_t)i;
    return -1;
}

static void send_to(attempt *a, const member *to, message m) {
    m.epoch = a->stamp.epoch;
    m.job = a->stamp.job;
    m.attempt = a->stamp.attempt;
    if (to) connection_send(to->connection, &m);
}

void attempt_send(attempt *a, message m) {
    send_to(a, member_of_slot(a, m.subtask), m);
}

void attempt_broadcast(attempt *a, message_type type, uint64_t number) {
    for (uint32_t i = 0; i < a->host_count; i++)
        send_to(a, a->hosts[i].member, (message){.type = type, .number = number});
}

static void send_key_groups(attempt *a, uint32_t node, weir_bytes handles) {
    const graph_node *owner = &a->graph->nodes[node];
    unpacker in = {.input = handles};
    weir_buffer encoded = {0};
    for (state_handle handle; state_next_of(&in, owner->id, STATE_KEY_GROUP, &handle);) {
        message m = {.type = MESSAGE_STATE, .node = chains_head(a->graph, node)};
        m.subtask = chains_key_group_owner(handle.index % GRAPH_KEY_GROUPS, graph_node_parallelism(a->graph, owner));
        encoded.size = 0;
        state_append(&encoded, &handle);
        for (weir_bytes rest = weir_buffer_view(&encoded); state_next_chunk(&rest, &m.body);) attempt_send(a, m);
    }
    weir_buffer_free(&encoded);
}

void attempt_deploy(attempt *a, bool durable, uint64_t checkpoint, weir_bytes handles) {
    weir_buffer plan = {0}, body = {0};
    graph_encode(a->graph, &plan);
    for (uint32_t host = 0; host < a->host_count; host++) {
        body.size = 0;
        pack_bytes(&body, weir_buffer_view(&plan));
        pack_uint(&body, durable);
        for (uint32_t slot = 0; slot < a->slot_count; slot++)
            pack_text(&body, a->host_of_slot[slot] == host ? "" : member_of_slot(a, slot)->data_address.text);
        send_to(a, a->hosts[host].member,
                (message){.type = MESSAGE_DEPLOY, .number = checkpoint, .body = weir_buffer_view(&body)});
    }
    weir_buffer_free(&body);
    weir_buffer_free(&plan);
    for (uint32_t node = 0; node < a->graph->node_count; node++) send_key_groups(a, node, handles);
}

void attempt_drop_checkpoint(attempt *a) {
    weir_buffer_free(&a->handles);
    for (uint32_t task = 0; task < a->task_count; task++) weir_buffer_free(&a->snapshots[task]);
}

bool attempt_accept_snapshot(attempt *a, uint32_t task) {
    weir_buffer *snapshot = &a->snapshots[task];
    if (!state_is_well_formed(weir_buffer_view(snapshot))) return false;
    weir_buffer_append(&a->handles, snapshot->data, snapshot->size);
    weir_buffer_free(snapshot);
    return true;
}

job_metrics attempt_metrics(const attempt *a) {
    job_metrics total = {.lag_ms = -1};
    for (uint32_t i = 0; i < a->host_count; i++) job_metrics_merge(&total, &a->hosts[i].metrics);
    return total;
}
