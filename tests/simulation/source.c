/* A split is one byte: the next row to read. A report is the split's number. The enumerator's state has a byte for each
 * split: its next row, or where else it is. */
#include "source.h"

#include "common/state.h"
#include "world.h"

enum { WITH_READER = 254, FINISHED = 255 };

typedef struct {
    uint8_t of[SPLITS];
} places;

typedef struct {
    weir_enumerator_host *host;
    places places;
} enumerator;

static void take_back(places *p, uint8_t split, uint8_t place) {
    sim_require(p->of[split] == WITH_READER, "split %u is doubled", split);
    p->of[split] = place;
}

static void require_none_lost(const places *p) {
    for (uint32_t split = 0; split < SPLITS; split++)
        sim_require(p->of[split] != WITH_READER, "split %u is lost", split);
}

uint64_t source_rows_before(weir_bytes handles) {
    static const char id[] = "source:s";
    state_handle handle;
    if (!handles.size) return 0;
    sim_require(state_next_of(&(unpacker){.input = handles}, id, STATE_ENUMERATOR, &handle),
                "a checkpoint lacks the enumerator");
    places p = *(const places *)handle.data.data;
    for (unpacker in = {.input = handles}; state_next_of(&in, id, STATE_REPORT, &handle);)
        take_back(&p, *handle.data.data, FINISHED);
    for (unpacker in = {.input = handles}; state_next_of(&in, id, STATE_SPLIT, &handle);)
        take_back(&p, *handle.data.data / SPLIT_ROWS, *handle.data.data);
    require_none_lost(&p);
    uint64_t rows = 0;
    for (uint32_t row = 0; row < ROWS; row++) rows |= (uint64_t)(row < p.of[row / SPLIT_ROWS]) << row;
    return rows;
}

static weir_status open_enumerator(const weir_context *context, weir_enumerator_host *host,
                                   const weir_restored_source *restored, void **out, weir_error *err) {
    (void)context, (void)err;
    enumerator *e = *out = weir_alloc(1, sizeof *e);
    e->host = host;
    for (uint32_t split = 0; split < SPLITS; split++)
        e->places.of[split] = restored ? restored->state.data[split] : split * SPLIT_ROWS;
    for (uint32_t i = 0; restored && i < restored->report_count; i++)
        take_back(&e->places, *restored->reports[i].data, FINISHED);
    for (uint32_t i = 0; restored && i < restored->split_count; i++)
        take_back(&e->places, *restored->splits[i].data / SPLIT_ROWS, *restored->splits[i].data);
    require_none_lost(&e->places);
    return WEIR_OK;
}

static weir_status split_requested(void *self, uint32_t subtask, weir_error *err) {
    (void)err;
    enumerator *e = self;
    sim_sleep(sim_delay_ms());
    if (!sim_below(8)) e->host->demand_checkpoint(e->host);
    for (uint8_t *place = e->places.of; place < e->places.of + SPLITS; place++) {
        if (*place >= WITH_READER) continue;
        e->host->assign(e->host, subtask, (weir_bytes){place, 1});
        *place = WITH_READER;
        return WEIR_OK;
    }
    e->host->no_more_splits(e->host, subtask);
    return WEIR_OK;
}

static weir_status split_finished(void *self, weir_bytes report, weir_error *err) {
    (void)err;
    take_back(&((enumerator *)self)->places, *report.data, FINISHED);
    return WEIR_OK;
}

static weir_status snapshot_enumerator(void *self, uint64_t checkpoint, weir_buffer *state, weir_error *err) {
    (void)checkpoint, (void)err;
    sim_sleep(sim_delay_ms());
    weir_buffer_append(state, &((enumerator *)self)->places, sizeof(places));
    return WEIR_OK;
}

typedef struct {
    weir_reader_host *host;
    weir_batch rows;
    bool has_split;
    uint8_t next;
} reader;

static weir_status open_reader(const weir_context *context, weir_reader_host *host, void **out, weir_error *err) {
    (void)err;
    reader *r = *out = weir_alloc(1, sizeof *r);
    r->host = host;
    weir_batch_init(&r->rows, context->table->rows);
    host->request_split(host);
    return WEIR_OK;
}

static weir_status add_split(void *self, weir_bytes split, weir_error *err) {
    (void)err;
    reader *r = self;
    sim_require(!r->has_split, "a reader got a split that it had not asked for");
    r->has_split = true;
    r->next = *split.data;
    return WEIR_OK;
}

static weir_status poll_reader(void *self, bool no_more_splits, weir_poll *result, weir_error *err) {
    reader *r = self;
    result->state = r->has_split || !no_more_splits ? WEIR_POLL_IDLE : WEIR_POLL_END;
    if (!r->has_split) return WEIR_OK;
    sim_sleep(sim_below(30));
    if (sim_misfortune(300)) return weir_fail(err, WEIR_UNAVAILABLE, "the source does not answer");
    weir_batch_truncate(&r->rows, 0);
    weir_column_append_int(r->rows.columns, r->next++);
    weir_batch_end_row(&r->rows, WEIR_INSERT);
    WEIR_TRY(r->host->emit(r->host, &r->rows, err));
    result->timeout_ms = 0;
    r->has_split = r->next % SPLIT_ROWS != 0;
    if (r->has_split) return WEIR_OK;
    r->host->split_finished(r->host, (weir_bytes){&(uint8_t){r->next / SPLIT_ROWS - 1}, 1});
    r->host->request_split(r->host);
    return WEIR_OK;
}

static weir_status snapshot_reader(void *self, uint64_t checkpoint, weir_error *err) {
    (void)checkpoint, (void)err;
    reader *r = self;
    if (r->has_split) r->host->save_split(r->host, (weir_bytes){&r->next, 1});
    return WEIR_OK;
}

static weir_status plan(const weir_context *context, weir_source_traits *traits, weir_error *err) {
    (void)context, (void)err;
    *traits = (weir_source_traits){.bounded = true};
    return WEIR_OK;
}

const weir_connector numbers_connector = {
    .abi_version = WEIR_ABI_VERSION,
    .name = "numbers",
    .options = (const weir_option[]){WEIR_SCAN_PARALLELISM, {0}},
    .source =
        &(weir_source){
            .plan = plan,
            .enumerator = &(weir_enumerator){.open = open_enumerator,
                                             .split_requested = split_requested,
                                             .split_finished = split_finished,
                                             .snapshot = snapshot_enumerator,
                                             .close = free},
            .reader = &(weir_reader){.open = open_reader,
                                     .add_split = add_split,
                                     .poll = poll_reader,
                                     .snapshot = snapshot_reader,
                                     .close = free},
        },
};
