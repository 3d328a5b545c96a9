#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/pack.h"
#include "common/seal.h"
#include "jobmanager/local_storage.h"

/* A process that was just killed holds its lock until the kernel has cleared it away. */
#define LOCK_TRIES 50
#define LOCK_PAUSE_US 20000

static const seal_kind epoch_kind = {"weir epoch", 1};

typedef struct {
    storage base;
    int lock_fd;
} folder_storage;

static weir_status read_in(const char *folder, const char *name, weir_buffer *out, bool *found, weir_error *err) {
    char *path = weir_format("%s/%s", folder, name);
    *found = access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
    weir_status status = *found ? file_read(path, SIZE_MAX, out, err) : WEIR_OK;
    if (status != WEIR_OK)
        weir_hint(err, "Restore the file or its permissions, or remove the job's folder to start anew.");
    free(path);
    return status;
}

static weir_status write_in(const char *folder, const char *name, weir_bytes head, weir_bytes body, weir_error *err) {
    if (file_make_folders(folder, S_IRWXU) && file_replace(folder, name, "draft", head, body)) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "could not write %s/%s: %s", folder, name, strerror(errno));
    weir_hint(err, "Check that the state folder can be written and that its disk has room.");
    return WEIR_UNAVAILABLE;
}

static char *job_folder(const storage *s, const char *job) {
    return weir_format("%s/%s", s->place, job ? job : "");
}

static weir_status read_blob(storage *s, const char *job, const char *name, weir_buffer *out, bool *found,
                             weir_error *err) {
    char *folder = job_folder(s, job);
    weir_status status = read_in(folder, name, out, found, err);
    free(folder);
    return status;
}

static weir_status write_blob(storage *s, const char *job, const char *name, weir_bytes head, weir_bytes body,
                              weir_error *err) {
    char *folder = job_folder(s, job);
    weir_status status = write_in(folder, name, head, body, err);
    free(folder);
    return status;
}

static weir_status list(storage *s, const char *job, weir_buffer *out, weir_error *err) {
    char *path = job_folder(s, job);
    DIR *folder = opendir(path);
    weir_status status =
        folder || errno == ENOENT ? WEIR_OK : weir_fail(err, WEIR_INVALID, "cannot read %s: %s", path, strerror(errno));
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (*entry->d_name != '.') weir_buffer_append(out, entry->d_name, strlen(entry->d_name) + 1);
    if (folder) closedir(folder);
    free(path);
    return status;
}

static weir_status remove_blob(storage *s, const char *job, const char *name, weir_error *err) {
    char *folder = job_folder(s, job), *path = weir_format("%s/%s", folder, name);
    weir_status status = remove(path) == 0 || errno == ENOENT
                             ? WEIR_OK
                             : weir_fail(err, WEIR_UNAVAILABLE, "could not remove %s: %s", path, strerror(errno));
    rmdir(folder); /* if that was its last */
    free(path);
    free(folder);
    return status;
}

static void close_storage(storage *s) {
    if (((folder_storage *)s)->lock_fd >= 0) close(((folder_storage *)s)->lock_fd);
    free(s);
}

static weir_status take_lock(folder_storage *s, const char *path, weir_error *err) {
    char *lock_path = weir_format("%s/lock", path);
    if (file_make_folders(path, S_IRWXU)) s->lock_fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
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
    weir_hint(err, "Stop that process, or give each its own --state-dir. Standbys need --state-url.");
    return WEIR_UNAVAILABLE;
}

static weir_status advance_epoch(storage *s, const char *path, weir_error *err) {
    weir_buffer file = {0}, head = {0}, body = {0};
    char *place = weir_format("%s/epoch", path);
    bool found = false;
    weir_status status = read_in(path, "epoch", &file, &found, err);
    weir_bytes contents = weir_buffer_view(&file);
    if (status == WEIR_OK && found && seal_open(&contents, epoch_kind, place, err) != SEAL_GOOD) status = WEIR_INVALID;
    if (status == WEIR_OK) {
        s->epoch = unpack_uint(&(unpacker){.input = contents}) + 1;
        pack_uint(&body, s->epoch);
        seal_make(&head, epoch_kind, weir_buffer_view(&body));
        status = write_in(path, "epoch", weir_buffer_view(&head), weir_buffer_view(&body), err);
    }
    free(place);
    weir_buffer_free(&file);
    weir_buffer_free(&head);
    weir_buffer_free(&body);
    return status;
}

weir_status folder_storage_open(const char *path, storage **out, weir_error *err) {
    static const storage_calls calls = {
        .read = read_blob, .write = write_blob, .list = list, .remove = remove_blob, .close = close_storage};
    folder_storage *s = weir_alloc(1, sizeof *s);
    *s = (folder_storage){{.calls = &calls, .place = weir_format("%s/jobs", path), .lasting = true}, .lock_fd = -1};
    weir_status status = take_lock(s, path, err);
    if (status == WEIR_OK) status = advance_epoch(&s->base, path, err);
    if (status == WEIR_OK)
        *out = &s->base;
    else
        storage_close(&s->base);
    return status;
}
