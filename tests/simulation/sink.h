/* The connector 'ledger': a two-phase sink that holds the engine to all that weir/sink.h promises. */
#ifndef TESTS_SIMULATION_SINK_H
#define TESTS_SIMULATION_SINK_H

#include "weir/connector.h"

const weir_connector *sink_connector(bool fences, bool commits_in_writers);
/* The stored record names this checkpoint. */
void sink_note_durable(weir_bytes handles);
/* One bit for each row. */
uint64_t sink_committed_rows(void);
bool sink_is_finalized(void);

#endif
