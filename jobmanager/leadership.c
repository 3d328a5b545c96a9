#include "jobmanager/leadership.h"

#include <inttypes.h>

#include "common/log.h"
#include "weir/context.h"

#define RENEWALS_PER_LEASE 5
#define RETRY_MS 200

struct leadership {
    work claim; /* first. While it is out, the members below it are the worker's. */
    uint64_t epoch, granted;
    int64_t wanted_ms;
    weir_status result;
    weir_error error;
    job_record *records;
    size_t record_count;

    storage *storage;
    int64_t duration_ms, asked_ms, valid_until_ms;
    leadership_state state;
    bool out, resigning, troubled, announced;
    worker *worker;
    uv_timer_t *next_claim, *expiry;
    void (*lead)(void *owner, job_record *records, size_t count);
    void *owner;
};

static void run_claim(work *item) {
    leadership *l = (leadership *)item;
    storage *s = l->storage;
    l->granted = 0;
    l->result = s->calls->claim(s, l->epoch, l->wanted_ms, &l->granted, &l->error);
    if (l->result != WEIR_OK || !l->granted || l->epoch) return;
    s->epoch = l->granted;
    l->result = store_read_records(s, &l->records, &l->record_count, &l->error);
}

static void send_claim(leadership *l, int64_t wanted_ms) {
    l->out = true;
    l->wanted_ms = wanted_ms;
    l->asked_ms = weir_clock_ms();
    worker_add(l->worker, &l->claim);
}

static void on_next_claim(uv_timer_t *timer) {
    leadership *l = timer->data;
    send_claim(l, l->duration_ms);
}

static void lose(leadership *l, const char *why) {
    if (l->state != LEADERSHIP_LEADING) return;
    log_write(LOG_WARNING, "this JobManager no longer leads: %s", why);
    l->state = LEADERSHIP_LOST;
    uv_timer_stop(l->next_claim);
    uv_timer_stop(l->expiry);
}

static void on_expiry(uv_timer_t *timer) {
    lose(timer->data, "it could not renew its lease in time");
}

/* The storage began to count later than we asked, so our end of the lease comes first. */
static void on_granted(leadership *l) {
    l->valid_until_ms = l->asked_ms + l->duration_ms;
    int64_t left_ms = l->valid_until_ms - weir_clock_ms();
    if (l->state == LEADERSHIP_STANDBY && left_ms <= 0) return;
    uv_timer_start(l->expiry, on_expiry, (uint64_t)WEIR_MAX(left_ms, 0), 0);
    if (l->state == LEADERSHIP_LEADING) return;
    l->state = LEADERSHIP_LEADING;
    l->epoch = l->granted;
    log_write(LOG_INFO, "this JobManager leads, in epoch %" PRIu64, l->epoch);
    l->lead(l->owner, l->records, l->record_count);
    l->records = NULL;
    l->record_count = 0;
}

static void take_answer(leadership *l) {
    bool failed = l->result != WEIR_OK;
    if (l->result == WEIR_INVALID && l->state == LEADERSHIP_STANDBY) {
        log_error(&l->error);
        l->state = LEADERSHIP_BROKEN;
        return;
    }
    if (failed && !l->troubled) log_write(LOG_WARNING, "%s", l->error.message);
    l->troubled = failed;
    if (!failed && l->granted) on_granted(l);
    if (!failed && !l->granted) lose(l, "another has taken over");
    if (!failed && l->state == LEADERSHIP_STANDBY && !l->announced) log_write(LOG_INFO, "this JobManager is a standby");
    l->announced |= !failed;
    bool renewed = !failed && l->state == LEADERSHIP_LEADING;
    if (l->state != LEADERSHIP_LOST)
        uv_timer_start(l->next_claim, on_next_claim,
                       (uint64_t)(renewed ? l->duration_ms / RENEWALS_PER_LEASE
                                          : WEIR_MIN(RETRY_MS, l->duration_ms / RENEWALS_PER_LEASE)),
                       0);
}

static void on_claim_back(post *item) {
    leadership *l = (leadership *)item;
    l->out = false;
    if (!l->resigning && l->state != LEADERSHIP_LOST) take_answer(l);
    store_free_records(l->records, l->record_count);
    l->records = NULL;
    l->record_count = 0;
}

leadership *leadership_start(uv_loop_t *loop, postbox *box, storage *s, int64_t duration_ms,
                             void (*lead)(void *owner, job_record *records, size_t count), void *owner) {
    leadership *l = weir_alloc(1, sizeof *l);
    *l = (leadership){.claim = {.done = {.on_loop = on_claim_back}, .on_worker = run_claim},
                      .storage = s,
                      .duration_ms = duration_ms,
                      .worker = worker_new(box, "lease"),
                      .next_claim = timer_new(loop, l),
                      .expiry = timer_new(loop, l),
                      .lead = lead,
                      .owner = owner};
    send_claim(l, duration_ms);
    return l;
}

/* By the clock too: a process that wakes from a pause may be asked before its timer has fired. */
leadership_state leadership_state_of(const leadership *l) {
    return l->state == LEADERSHIP_LEADING && weir_clock_ms() >= l->valid_until_ms ? LEADERSHIP_LOST : l->state;
}

bool leadership_resign(leadership *l) {
    l->resigning = true;
    uv_timer_stop(l->next_claim);
    uv_timer_stop(l->expiry);
    if (l->out) return false;
    bool held = l->state == LEADERSHIP_LEADING;
    l->state = LEADERSHIP_RESIGNED;
    if (held) send_claim(l, 0);
    return !held;
}

void leadership_free(leadership *l) {
    if (!l) return;
    worker_free(l->worker);
    handle_close(l->next_claim);
    handle_close(l->expiry);
    free(l);
}
