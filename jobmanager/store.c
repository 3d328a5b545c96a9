#include "jobmanager/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/state.h"
#include "jobmanager/sealed_file.h"

#define CHECKPOINT_PREFIX "checkpoint-"
/* A process that was just killed holds its lock until the kernel has cleared it away. */
#define LOCK_TRIES 50
#define LOCK_PAUSE_US 20000

static const sealed_kind epoch_kind = {"weir epoch", 1};
static const sealed_kind record_kind = {"weir job", RECORD_FORMAT};
static const sealed_kind checkpoint_kind = {"weir checkpoint", CHECKPOINT_FORMAT};

struct store {
    char *jobs_path;
    int lock_fd;
    uint64_t epoch;
};

static bool file_exists(const char *folder, const char *name) {
    char *path = weir_format("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0 || errno != ENOENT;
    free(path);
    return exists;
}

static weir_status make_folders(const char *path, weir_error *err) {
    weir_status status = WEIR_OK;
    for (const char *slash = path; status == WEIR_OK && *slash && (slash = strchr(slash + 1, '/'));) {
        char *parent = weir_strndup(path, (size_t)(slash - path));
        status = sealed_folder_make(parent, err);
        free(parent);
    }
    return status == WEIR_OK ? sealed_folder_make(path, err) : status;
}

static weir_status take_lock(store *s, const char *path, weir_error *err) {
    char *lock_path = weir_format("%s/lock", path);
    s->lock_fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(lock_path);
    if (s->lock_fd < 0) {
        weir_error_set(err, (weir_sql_pos){0}, "cannot use the state folder %s: %s", path, strerror(errno));
        weir_hint(err, "Give --state-dir a folder that this user can write.");
        return WEIR_INVALID;
    }
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(s->lock_fd, LOCK_EX | LOCK_NB) == 0) return WEIR_OK;
        usleep(LOCK_PAUSE_US);
    }
    weir_error_set(err, (weir_sql_pos){0}, "the state folder %s is in use by another Weir process", path);
    weir_hint(err, "Stop that process, or give each its own --state-dir.");
    return WEIR_UNAVAILABLE;
}

static weir_status advance_epoch(store *s, const char *path, weir_error *err) {
    weir_buffer contents = {0};
    weir_status status = WEIR_OK;
    if (file_exists(path, "epoch")) status = sealed_file_read(path, "epoch", epoch_kind, &contents, err);
    if (status == WEIR_OK) {
        s->epoch = unpack_uint(&(unpacker){.input = weir_buffer_view(&contents)}) + 1;
        contents.size = 0;
        pack_uint(&contents, s->epoch);
        status = sealed_file_write(path, "epoch", epoch_kind, weir_buffer_view(&contents), err);
    }
    weir_buffer_free(&contents);
    return status;
}

weir_status store_open(const char *path, store **out, weir_error *err) {
    store *s = weir_alloc(1, sizeof *s);
    *s = (store){.jobs_path = weir_format("%s/jobs", path), .lock_fd = -1};
    weir_status status = make_folders(path, err);
    if (status == WEIR_OK) status = take_lock(s, path, err);
    if (status == WEIR_OK) status = advance_epoch(s, path, err);
    if (status == WEIR_OK) status = sealed_folder_make(s->jobs_path, err);
    if (status == WEIR_OK)
        *out = s;
    else
        store_close(s);
    return status;
}

void store_close(store *s) {
    if (!s) return;
    if (s->lock_fd >= 0) close(s->lock_fd);
    free(s->jobs_path);
    free(s);
}

uint64_t store_epoch(const store *s) {
    return s->epoch;
}

static char *job_folder(const store *s, const char *id) {
    return weir_format("%s/%s", s->jobs_path, id);
}

static weir_status read_record(const char *folder, job_record *record, weir_error *err) {
    weir_buffer contents = {0};
    weir_status status = sealed_file_read(folder, "record", record_kind, &contents, err);
    if (status == WEIR_OK && !record_decode(weir_buffer_view(&contents), record))
        status = weir_fail(err, WEIR_INVALID, "cannot read %s/record: it holds no job record", folder);
    weir_buffer_free(&contents);
    return status;
}

static int by_submission(const void *a, const void *b) {
    int64_t left = ((const job_record *)a)->status.submitted_ms, right = ((const job_record *)b)->status.submitted_ms;
    return (left > right) - (left < right);
}

weir_status store_read_records(store *s, job_record **records, size_t *count, weir_error *err) {
    *records = NULL;
    *count = 0;
    DIR *jobs = opendir(s->jobs_path);
    if (!jobs) return weir_fail(err, WEIR_INVALID, "cannot read %s: %s", s->jobs_path, strerror(errno));
    weir_status status = WEIR_OK;
    for (struct dirent *entry; status == WEIR_OK && (entry = readdir(jobs));) {
        char *folder = job_folder(s, entry->d_name);
        /* A folder without a record is left by a crash while a job was being added or removed. */
        if (id_is_valid(entry->d_name) && file_exists(folder, "record"))
            status = read_record(folder, WEIR_PUSH(*records, *count), err);
        free(folder);
    }
    closedir(jobs);
    if (*count) qsort(*records, *count, sizeof **records, by_submission);
    return status;
}

weir_status store_write_record(store *s, const job_record *record, weir_error *err) {
    weir_buffer contents = {0};
    record_encode(record, &contents);
    char *folder = job_folder(s, record->status.id.text);
    weir_status status = sealed_folder_make(folder, err);
    if (status == WEIR_OK) status = sealed_file_write(folder, "record", record_kind, weir_buffer_view(&contents), err);
    free(folder);
    weir_buffer_free(&contents);
    return status;
}

weir_status store_read_checkpoint(store *s, const unique_id *job, uint64_t checkpoint, weir_buffer *handles,
                                  weir_error *err) {
    char *folder = job_folder(s, job->text), *name = weir_format(CHECKPOINT_PREFIX "%" PRIu64, checkpoint);
    weir_status status = sealed_file_read(folder, name, checkpoint_kind, handles, err);
    if (status == WEIR_OK && !state_is_well_formed(weir_buffer_view(handles)))
        status = weir_fail(err, WEIR_INVALID, "cannot read %s/%s: it holds no checkpoint", folder, name);
    free(name);
    free(folder);
    return status;
}

weir_status store_write_checkpoint(store *s, const unique_id *job, uint64_t checkpoint, weir_bytes handles,
                                   weir_error *err) {
    char *folder = job_folder(s, job->text), *name = weir_format(CHECKPOINT_PREFIX "%" PRIu64, checkpoint);
    weir_status status = sealed_file_write(folder, name, checkpoint_kind, handles, err);
    free(name);
    free(folder);
    return status;
}

static int is_checkpoint(const struct dirent *entry) {
    return strncmp(entry->d_name, CHECKPOINT_PREFIX, strlen(CHECKPOINT_PREFIX)) == 0;
}

static int remove_in(const char *folder, const char *name) {
    char *path = weir_format("%s/%s", folder, name);
    int result = remove(path);
    free(path);
    return result;
}

void store_prune_checkpoints(store *s, const unique_id *job, uint64_t last, uint32_t keep) {
    char *folder = job_folder(s, job->text);
    struct dirent **entries = NULL;
    for (int i = scandir(folder, &entries, is_checkpoint, versionsort); i-- > 0;) {
        uint64_t checkpoint = strtoull(entries[i]->d_name + strlen(CHECKPOINT_PREFIX), NULL, 10);
        if (checkpoint <= last && keep > 0)
            keep--;
        else
            remove_in(folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    free(folder);
}

/* The record goes first, so that a crash cannot leave a job whose checkpoint is missing. */
weir_status store_remove_job(store *s, const unique_id *job, weir_error *err) {
    char *folder = job_folder(s, job->text);
    weir_status status = WEIR_OK;
    if (remove_in(folder, "record") != 0 && errno != ENOENT) {
        status = weir_fail(err, WEIR_UNAVAILABLE, "could not remove %s/record: %s", folder, strerror(errno));
    } else {
        store_prune_checkpoints(s, job, 0, 0);
        remove_in(folder, "draft");
        rmdir(folder);
    }
    free(folder);
    return status;
}
