#include "jobmanager/jobs.h"

#include <stdio.h>

#include "common/log.h"

typedef struct {
    work work;
    jobs *jobs;
    unique_id id;
} removal;

/* Older jobs go first, but one that does not fit keeps no smaller one waiting. A job that is about to restart keeps
 * its claim, or any failure would hand its slots to a newer job for good. */
static void share_out_slots(jobs *js) {
    uint32_t reserved = 0;
    for (uint32_t i = 0; i < js->count; i++) {
        job *j = js->all[i];
        if (j->life.phase == PHASE_BACKING_OFF && j->life.outcome == JOB_RUNNING) reserved += graph_slots(&j->graph);
        if (j->life.phase != PHASE_WAITING_FOR_SLOTS) continue;
        member *by_slot[WEIR_MAX_PARALLELISM];
        if (members_take_slots(js->cluster, graph_slots(&j->graph), reserved, by_slot)) job_grant_slots(j, by_slot);
    }
}

static void publish(jobs *js, job *j) {
    char waited[JOB_WAITING_BYTES];
    memcpy(waited, j->status.metrics.waiting, sizeof waited);
    job_refresh_status(j, js->cluster);
    const char *waiting = j->status.metrics.waiting;
    bool waits_anew = strcmp(waited, waiting) != 0;
    if (waits_anew && *waiting) log_write(LOG_INFO, "job %s is %s", j->status.id.text, waiting);
    if (!j->unpublished && !waits_anew) return;
    j->unpublished = false;
    weir_buffer body = {0};
    pack_job_status(&body, &j->status);
    job_tell_watchers(j, (message){.type = MESSAGE_STATUS, .body = weir_buffer_view(&body)});
    weir_buffer_free(&body);
}

static void remove_stored(work *item) {
    removal *r = (removal *)item;
    weir_error err;
    if (store_remove_job(r->jobs->world.store, &r->id, &err) != WEIR_OK) log_write(LOG_WARNING, "%s", err.message);
}

static void on_removed(post *item) {
    ((removal *)item)->jobs->removals_out--;
    free(item);
}

static void forget(jobs *js, job *j) {
    /* One that could not be taken up again still has its state, and may go on once the cause is cured. */
    bool ended_for_good = j->status.admitted && j->status.state != JOB_SUSPENDED;
    if (js->world.store && ended_for_good) {
        removal *r = weir_alloc(1, sizeof *r);
        *r = (removal){{.done = {.on_loop = on_removed}, .on_worker = remove_stored}, js, j->status.id};
        if (!js->janitor) js->janitor = worker_new(js->world.postbox, "janitor");
        js->removals_out++;
        worker_add(js->janitor, &r->work);
    }
    job_free(j);
}

static void forget_oldest(jobs *js) {
    uint32_t over = 0, kept = 0;
    for (uint32_t i = 0; i < js->count; i++) over += job_is_at_rest(js->all[i]);
    for (uint32_t i = 0; i < js->count; i++) {
        if (over > js->kept_when_over && job_is_at_rest(js->all[i])) {
            forget(js, js->all[i]);
            over--;
        } else {
            js->all[kept++] = js->all[i];
        }
    }
    js->count = kept;
}

static void review(uv_timer_t *timer) {
    jobs *js = timer->data;
    share_out_slots(js);
    for (uint32_t i = 0; i < js->count; i++) publish(js, js->all[i]);
    forget_oldest(js);
}

void jobs_changed(void *self) {
    jobs *js = self;
    if (!uv_is_active((uv_handle_t *)js->review)) uv_timer_start(js->review, review, 0, 0);
}

void jobs_init(jobs *js, uv_loop_t *loop, store *s, members *cluster, uint32_t kept_when_over) {
    *js = (jobs){.world = {loop, postbox_new(loop), s, s ? store_epoch(s) : 1, jobs_changed, js},
                 .cluster = cluster,
                 .kept_when_over = kept_when_over,
                 .review = timer_new(loop, js)};
}

bool jobs_are_at_rest(const jobs *js) {
    for (uint32_t i = 0; i < js->count; i++)
        if (!job_is_at_rest(js->all[i])) return false;
    return js->removals_out == 0;
}

void jobs_free(jobs *js) {
    worker_free(js->janitor);
    postbox_close(js->world.postbox);
    handle_close(js->review);
    for (uint32_t i = 0; i < js->count; i++) job_free(js->all[i]);
    for (size_t i = 0; i < js->resumable_count; i++) record_free(&js->resumable[i]);
    free(js->all);
    free(js->resumable);
}

weir_status jobs_load(jobs *js, bool recover, weir_error *err) {
    WEIR_TRY(store_read_records(js->world.store, &js->resumable, &js->resumable_count, err));
    for (size_t i = 0; recover && i < js->resumable_count; i++) {
        job *j = job_recover(&js->world, &js->resumable[i]);
        *WEIR_PUSH(js->all, js->count) = j;
    }
    return WEIR_OK;
}

job *jobs_find(const jobs *js, const unique_id *id) {
    for (uint32_t i = 0; i < js->count; i++)
        if (id_equal(&js->all[i]->status.id, id)) return js->all[i];
    return NULL;
}

static weir_status take_resumable(jobs *js, const unique_id *id, const graph *g, job_record *record, weir_error *err) {
    for (job_record *stored = js->resumable; stored && stored < js->resumable + js->resumable_count; stored++) {
        if (!id_equal(&stored->status.id, id) || stored->status.state == JOB_FINISHED) continue;
        *record = *stored;
        *stored = (job_record){0};
        bool aborted = record->outcome == JOB_FAILED || record->outcome == JOB_CANCELED;
        if (aborted && graph_overwrites(g)) record_start_over(record);
        /* One that was finalizing when its process died has no rows left to read, and only does that again. */
        if (record->outcome != JOB_FINISHED) record_reopen(record);
        return WEIR_OK;
    }
    return weir_fail(err, WEIR_INVALID, "there is no stored job %s to resume", id->text);
}

static job_record new_record(const char *label) {
    job_record record = {.outcome = JOB_RUNNING};
    record.status = (job_status){.id = id_new(), .state = JOB_RUNNING, .submitted_ms = weir_wall_clock_ms()};
    record.status.progress = -1;
    record.label = arena_strdup(&record.memory, label);
    return record;
}

weir_status jobs_submit(jobs *js, connection *submitter, const message *m, unique_id *id, weir_error *err) {
    arena scratch = {0};
    unpacker in = {.input = m->body};
    const char *label = unpack_text(&in, &scratch);
    graph g;
    job_record record = {0};
    weir_status status = graph_decode(unpack_bytes(&in), &g, err);
    if (status != WEIR_OK) weir_error_prefix(err, "the JobManager cannot take the job");
    if (status == WEIR_OK && *m->job.text) status = take_resumable(js, &m->job, &g, &record, err);
    if (status == WEIR_OK) {
        if (!*m->job.text) record = new_record(label);
        int length = (int)weir_utf8_prefix_size(weir_bytes_of(g.name), JOB_NAME_CHARACTERS);
        snprintf(record.status.name, sizeof record.status.name, "%.*s", length, g.name);
        record.status.parallelism = g.parallelism;
        *id = record.status.id;
        job *j = job_submit(&js->world, &record, &g, submitter);
        *WEIR_PUSH(js->all, js->count) = j;
    }
    graph_free(&g);
    arena_release(&scratch);
    return status;
}
