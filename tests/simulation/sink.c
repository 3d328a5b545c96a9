/* A committable is the index of a parcel. Writers and hooks work through sessions, which a later attempt can end. */
#include "sink.h"

#include "common/state.h"
#include "database.h"
#include "source.h"
#include "world.h"

#define SLOWEST_LOGIN_MS 600

typedef struct {
    uint64_t rows;
    bool durable, committed;
} parcel;

typedef struct {
    const weir_context *context;
    uint32_t attempt;
    bool is_writer, ended;
    uint64_t staged;
} session;

static bool writers_can_be_ended, initialized, finalized;
static uint32_t newest_opened, newest_written; /* attempts */
static uint64_t committed_rows;
static parcel *parcels;
static session **sessions;
static uint32_t parcel_count, session_count;

uint64_t sink_committed_rows(void) {
    return committed_rows;
}

bool sink_is_finalized(void) {
    return finalized;
}

static parcel *parcel_of(weir_bytes committable) {
    return &parcels[unpack_below(&(unpacker){.input = committable}, parcel_count)];
}

void sink_note_durable(weir_bytes handles) {
    uint64_t held = 0;
    state_handle handle;
    for (unpacker in = {.input = handles}; state_next_of(&in, "sink:t", STATE_COMMITTABLE, &handle);) {
        parcel_of(handle.data)->durable = true;
        held |= parcel_of(handle.data)->rows;
    }
    uint64_t before = source_rows_before(handles);
    sim_require(!(before & ~(held | committed_rows)), "a checkpoint lacks rows that came before its barrier");
    sim_require(!((held | committed_rows) & ~before), "a checkpoint holds rows that came after its barrier");
}

static void publish(const weir_committable *committables, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        parcel *p = parcel_of(committables[i].data);
        sim_require(p->durable, "rows were committed before a checkpoint that holds them was durable");
        sim_require(p->committed || !(committed_rows & p->rows), "a row was committed twice");
        p->committed = true;
        committed_rows |= p->rows;
    }
}

static session *open_session(const weir_context *context, bool is_writer) {
    sim_sleep(sim_delay_ms());
    session *s = *WEIR_PUSH(sessions, session_count) = weir_alloc(1, sizeof *s);
    *s = (session){.context = context, .attempt = context->attempt, .is_writer = is_writer};
    return s;
}

/* A statement's way to the target. Only a sink that does not fence relies on a cancellation to come in time. */
static weir_status reach_target(const session *s, weir_error *err) {
    sim_sleep(sim_delay_ms());
    if (!writers_can_be_ended && weir_cancelled(s->context)) return weir_fail(err, WEIR_CANCELLED, "cancelled");
    return s->ended || sim_misfortune(300) ? weir_fail(err, WEIR_UNAVAILABLE, "the session has ended") : WEIR_OK;
}

static weir_status open_writer(const weir_context *context, weir_writer_host *host, void **writer, weir_error *err) {
    (void)host, (void)err;
    if (writers_can_be_ended && sim_misfortune(4)) sim_sleep(sim_below(SLOWEST_LOGIN_MS));
    *writer = open_session(context, true);
    sim_require(initialized, "a writer opened before initialize_global");
    newest_opened = WEIR_MAX(newest_opened, context->attempt);
    return WEIR_OK;
}

static weir_status write_rows(void *writer, const weir_batch *rows, weir_error *err) {
    session *s = writer;
    WEIR_TRY(reach_target(s, err));
    sim_require(s->attempt >= newest_written, "attempt %u wrote after attempt %u", s->attempt, newest_written);
    sim_require(!finalized, "a row was written after finalize_global");
    newest_written = s->attempt;
    for (uint32_t row = 0; row < weir_batch_rows(rows); row++)
        s->staged |= (uint64_t)1 << weir_column_int(rows->columns, row);
    return WEIR_OK;
}

static weir_status prepare_commit(void *writer, uint64_t checkpoint, weir_buffer *committable, weir_error *err) {
    (void)checkpoint;
    session *s = writer;
    if (!s->staged) return WEIR_OK;
    WEIR_TRY(reach_target(s, err));
    pack_uint(committable, parcel_count);
    *WEIR_PUSH(parcels, parcel_count) = (parcel){.rows = s->staged};
    s->staged = 0;
    return WEIR_OK;
}

static weir_status commit_in_writer(void *writer, const weir_committable *committables, uint32_t count,
                                    weir_error *err) {
    WEIR_TRY(reach_target(writer, err));
    publish(committables, count);
    return WEIR_OK;
}

static void close_writer(void *writer) {
    ((session *)writer)->ended = true;
}

static weir_status begin_hook(const weir_context *context, weir_error *err) {
    const session *own = open_session(context, false);
    WEIR_TRY(weir_confirm_leadership(context, err));
    WEIR_TRY(reach_target(own, err));
    for (uint32_t i = 0; i < session_count; i++)
        sessions[i]->ended |= sessions[i]->attempt < own->attempt && (writers_can_be_ended || !sessions[i]->is_writer);
    return reach_target(own, err);
}

static weir_status initialize(const weir_context *context, weir_error *err) {
    WEIR_TRY(begin_hook(context, err));
    sim_require(!newest_opened, "initialize_global ran after a writer had opened");
    initialized = true;
    return WEIR_OK;
}

static weir_status recover(const weir_context *context, const weir_committable *committables, uint32_t count,
                           weir_error *err) {
    WEIR_TRY(begin_hook(context, err));
    sim_require(initialized, "recover_global ran before initialize_global");
    publish(committables, count);
    return WEIR_OK;
}

static weir_status commit_globally(const weir_context *context, const weir_committable *committables, uint32_t count,
                                   weir_error *err) {
    return commit_in_writer(&(session){.context = context}, committables, count, err);
}

static weir_status begin_last_hook(const weir_context *context, weir_error *err) {
    WEIR_TRY(begin_hook(context, err));
    sim_require(!record_has_hook(database_record(), context->operator_id, HOOK_FINALIZE),
                "a hook ran after finalize_global was on record");
    return WEIR_OK;
}

static weir_status finalize(const weir_context *context, weir_error *err) {
    WEIR_TRY(begin_last_hook(context, err));
    sim_require(__builtin_popcountll(committed_rows) == ROWS, "finalize_global ran before all rows were committed");
    finalized = true;
    return WEIR_OK;
}

static weir_status plan(const weir_context *context, weir_sink_traits *traits, weir_error *err) {
    (void)context, (void)err;
    *traits = (weir_sink_traits){.mode = WEIR_SINK_APPEND, .fences = writers_can_be_ended};
    return WEIR_OK;
}

const weir_connector *sink_connector(bool fences, bool commits_in_writers) {
    static weir_writer writer = {
        .open = open_writer, .write = write_rows, .prepare_commit = prepare_commit, .close = close_writer};
    static weir_sink sink = {.plan = plan,
                             .initialize_global = initialize,
                             .recover_global = recover,
                             .finalize_global = finalize,
                             .abort_global = begin_last_hook,
                             .writer = &writer};
    static const weir_option options[] = {{0}};
    static const weir_connector connector = {
        .abi_version = WEIR_ABI_VERSION, .name = "ledger", .options = options, .sink = &sink};
    writers_can_be_ended = fences;
    writer.commit = commits_in_writers ? commit_in_writer : NULL;
    sink.commit = commits_in_writers ? NULL : commit_globally;
    return &connector;
}
