#include "database.h"

#include "jobmanager/local_storage.h"
#include "network.h"
#include "sink.h"

#define RETRY_MS 50

static storage *blobs;
static uint64_t present_epoch;
static int64_t lease_end_ms;
static job_record record;

const job_record *database_record(void) {
    return &record;
}

static void travel(void) {
    if (!world.thread) return; /* a JobManager reads its own folder before its loop starts */
    sim_sleep(sim_delay_ms());
    while (network_is_cut(world.process->host, DATABASE_HOST)) sim_sleep(RETRY_MS);
}

static weir_status confirm(storage *s, weir_error *err) {
    travel();
    return s->epoch == present_epoch ? WEIR_OK : weir_fail(err, WEIR_UNAVAILABLE, "another JobManager has taken over");
}

static weir_status read_blob(storage *s, const char *job, const char *name, weir_buffer *out, bool *found,
                             weir_error *err) {
    (void)s;
    travel();
    return blobs->calls->read(blobs, job, name, out, found, err);
}

static weir_status list(storage *s, const char *job, weir_buffer *out, weir_error *err) {
    (void)s;
    travel();
    return blobs->calls->list(blobs, job, out, err);
}

static void inspect_record(weir_bytes encoded) {
    job_record before = record;
    sim_require(record_decode(encoded, &record), "a record cannot be read");
    sim_require(record.attempt >= before.attempt, "the stored attempt went back from %u to %u", before.attempt,
                record.attempt);
    record_free(&before);
    if (!record.status.last_checkpoint) return;
    weir_buffer handles = {0};
    weir_error err;
    bool damaged;
    weir_status status =
        store_read_checkpoint(blobs, &record.status.id, record.status.last_checkpoint, &handles, &damaged, &err);
    sim_require(status == WEIR_OK || record.status.state == JOB_FINISHED,
                "the record names a checkpoint that is not there");
    if (status == WEIR_OK) sink_note_durable(weir_buffer_view(&handles));
    weir_buffer_free(&handles);
}

static weir_status write_blob(storage *s, const char *job, const char *name, weir_bytes head, weir_bytes body,
                              weir_error *err) {
    WEIR_TRY(confirm(s, err));
    if (sim_misfortune(150)) return weir_fail(err, WEIR_UNAVAILABLE, "the disk is full");
    blobs->calls->write(blobs, job, name, head, body, err);
    if (strcmp(name, "record") == 0) inspect_record(body);
    travel();
    return sim_misfortune(150) ? weir_fail(err, WEIR_UNAVAILABLE, "the answer was lost") : WEIR_OK;
}

static weir_status remove_blob(storage *s, const char *job, const char *name, weir_error *err) {
    WEIR_TRY(confirm(s, err));
    return blobs->calls->remove(blobs, job, name, err);
}

static weir_status claim(storage *s, uint64_t epoch, int64_t duration_ms, uint64_t *granted, weir_error *err) {
    (void)s;
    travel();
    if (sim_misfortune(50)) return weir_fail(err, WEIR_UNAVAILABLE, "the database does not answer");
    if (!epoch && lease_end_ms <= world.now_ms) epoch = ++present_epoch;
    *granted = epoch == present_epoch ? epoch : 0;
    if (*granted) lease_end_ms = world.now_ms + duration_ms;
    travel();
    return WEIR_OK;
}

storage *database_open(bool shared) {
    static const storage_calls own_calls = {
        .read = read_blob, .write = write_blob, .list = list, .remove = remove_blob};
    static const storage_calls shared_calls = {read_blob,   write_blob,         list,
                                               remove_blob, .confirm = confirm, .claim = claim};
    if (!blobs) blobs = memory_storage_new();
    storage *s = weir_alloc(1, sizeof *s);
    *s = (storage){shared ? &shared_calls : &own_calls, "database", shared ? 0 : ++present_epoch, .lasting = true};
    return s;
}
