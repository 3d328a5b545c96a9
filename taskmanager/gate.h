/* A task's input channels, one from each producer, and the alignment of their barriers. Pure: it only orders letters.
 *
 * A channel whose barrier has come is left alone until all others' have. Its rows wait here, uncredited, which is what
 * holds its producer back. */
#ifndef TASKMANAGER_GATE_H
#define TASKMANAGER_GATE_H

#include "taskmanager/mailbox.h"
#include "weir/sink.h"

/* How far the sources above a barrier had got. It is the barrier's body. */
typedef struct {
    bool caught_up;
    weir_watermark watermark;
} gate_progress;

void pack_gate_progress(weir_buffer *out, gate_progress progress);

typedef struct {
    queue letters;
    bool blocked, ended;
} gate_channel;

typedef struct {
    gate_channel *channels;
    uint32_t count, blocked, ended, turn;
    uint64_t aligning;      /* the checkpoint that the blocked channels wait for */
    uint64_t settled;       /* barriers up to this one have passed, or were aborted */
    gate_progress progress; /* of the blocked channels together */
} gate;

typedef struct {
    enum { GATE_EMPTY, GATE_ROWS, GATE_BARRIER, GATE_END_OF_ROWS } kind;
    letter *rows; /* the caller's to free */
    uint64_t checkpoint;
    gate_progress progress;
} gate_item;

void gate_init(gate *g, uint32_t channel_count);
void gate_free(gate *g);
/* Takes a ROWS, BARRIER or END_OF_ROWS letter, whose channel exists. */
void gate_put(gate *g, letter *l);
/* Channels take turns. A barrier or the end comes out once, when every channel has reached it. */
gate_item gate_next(gate *g);
/* Stops waiting for this checkpoint's barriers, and for earlier ones. */
void gate_abort(gate *g, uint64_t checkpoint);

#endif
