#include "taskmanager/gate.h"

void gate_init(gate *g, uint32_t channel_count) {
    *g = (gate){.channels = weir_alloc(channel_count, sizeof *g->channels), .count = channel_count};
}

void gate_free(gate *g) {
    for (uint32_t i = 0; i < g->count; i++) letters_free(&g->channels[i].letters);
    free(g->channels);
    *g = (gate){0};
}

void gate_put(gate *g, letter *l) {
    queue_push(&g->channels[l->message.channel].letters, l);
}

void gate_abort(gate *g, uint64_t checkpoint) {
    g->settled = WEIR_MAX(g->settled, checkpoint);
    if (g->aligning > g->settled) return;
    for (uint32_t i = 0; i < g->count; i++) g->channels[i].blocked = false;
    g->blocked = 0;
}

void pack_gate_progress(weir_buffer *out, gate_progress progress) {
    pack_uint(out, progress.caught_up);
    pack_int(out, progress.watermark.ms);
    pack_uint(out, progress.watermark.idle);
}

static void add_progress(gate *g, weir_bytes body) {
    if (!g->blocked) g->progress = (gate_progress){true, WEIR_NO_WATERMARK};
    unpacker in = {.input = body};
    g->progress.caught_up &= unpack_bool(&in);
    int64_t ms = unpack_int(&in);
    g->progress.watermark = weir_watermark_merge(g->progress.watermark, (weir_watermark){ms, unpack_bool(&in)});
}

static bool completes_barrier(gate *g, gate_channel *channel, const message *barrier) {
    uint64_t checkpoint = barrier->number;
    if (checkpoint <= g->settled) return false;
    /* One checkpoint runs at a time, so a later barrier means that all before it were aborted. */
    gate_abort(g, checkpoint - 1);
    g->aligning = checkpoint;
    add_progress(g, barrier->body);
    channel->blocked = true;
    if (++g->blocked < g->count) return false;
    gate_abort(g, checkpoint);
    return true;
}

static gate_item take(gate *g, gate_channel *channel) {
    letter *l = queue_pop(&channel->letters);
    if (l->message.type == MESSAGE_ROWS) return (gate_item){.kind = GATE_ROWS, .rows = l};
    gate_item item = {.kind = GATE_EMPTY, .checkpoint = l->message.number};
    if (l->message.type == MESSAGE_BARRIER) {
        if (completes_barrier(g, channel, &l->message)) item.kind = GATE_BARRIER;
        item.progress = g->progress;
    } else if (!channel->ended) {
        channel->ended = true;
        if (++g->ended == g->count) item.kind = GATE_END_OF_ROWS;
    }
    letter_free(l);
    return item;
}

gate_item gate_next(gate *g) {
    /* The count starts over after each marker, which may have unblocked channels that were passed over. */
    for (uint32_t passed_over = 0; passed_over < g->count;) {
        gate_channel *channel = &g->channels[g->turn];
        g->turn = (g->turn + 1) % g->count;
        if (channel->blocked || !channel->letters.first) {
            passed_over++;
            continue;
        }
        gate_item item = take(g, channel);
        if (item.kind != GATE_EMPTY) return item;
        passed_over = 0;
    }
    return (gate_item){.kind = GATE_EMPTY};
}
