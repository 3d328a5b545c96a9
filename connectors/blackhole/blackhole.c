/* The blackhole sink: takes any changes and keeps none. */
#include "connectors/builtin.h"

static weir_status plan(const weir_context *context, weir_sink_traits *traits, weir_error *err) {
    (void)context, (void)err;
    *traits = (weir_sink_traits){.mode = WEIR_SINK_CHANGELOG, .fences = true, .needs_no_before = true};
    return WEIR_OK;
}

static weir_status open_writer(const weir_context *context, weir_writer_host *host, void **writer, weir_error *err) {
    (void)context, (void)host, (void)err;
    *writer = NULL;
    return WEIR_OK;
}

static weir_status discard(void *writer, const weir_batch *rows, weir_error *err) {
    (void)writer, (void)rows, (void)err;
    return WEIR_OK;
}

static void close_writer(void *writer) {
    (void)writer;
}

static const weir_option options[] = {WEIR_SINK_PARALLELISM, {0}};
static const weir_writer writer = {.open = open_writer, .write = discard, .close = close_writer};
static const weir_sink sink = {.plan = plan, .writer = &writer};

const weir_connector blackhole_connector = {
    .abi_version = WEIR_ABI_VERSION,
    .name = "blackhole",
    .doc = "Discards every row, to measure the rest of a job.",
    .options = options,
    .sink = &sink,
    .guarantees = "None: it keeps nothing.",
    .nested = true,
};
