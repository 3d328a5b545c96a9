/* This host's own files. Other programs read them, so their modes follow the umask. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "connectors/files/driver.h"

/* The file that was read last. */
struct local_files {
    char *location;
    int fd;
};

static weir_status check(file_system *fs, const char *location, weir_error *err) {
    (void)fs;
    if (*file_local_path(location) == '/') return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "its path is not absolute");
    weir_hint(err, "Write file:///folder, with three slashes.");
    return WEIR_INVALID;
}

static void forget(file_system *fs) {
    if (!fs->local) return;
    close(fs->local->fd);
    free(fs->local->location);
    free(fs->local);
    fs->local = NULL;
}

static bool look(int folder, const char *path, file_facts *out) {
    struct stat facts;
    if (fstatat(folder, path, &facts, 0) != 0) return errno == ENOENT;
    out->kind = S_ISREG(facts.st_mode) ? FILE_PLAIN : S_ISDIR(facts.st_mode) ? FILE_FOLDER : FILE_SPECIAL;
    out->size = (uint64_t)facts.st_size;
    out->modified_ms = facts.st_mtim.tv_sec * 1000 + facts.st_mtim.tv_nsec / 1000000;
    return true;
}

static weir_status stat_file(file_system *fs, const char *location, file_facts *out, weir_error *err) {
    forget(fs);
    return look(AT_FDCWD, file_local_path(location), out) ? WEIR_OK : fs_fail_errno(err);
}

static weir_status list(file_system *fs, const char *location, arena *memory, file_listing *out, weir_error *err) {
    (void)fs;
    DIR *folder = opendir(file_local_path(location));
    out->is_absent = !folder && errno == ENOENT;
    if (!folder) return out->is_absent ? WEIR_OK : fs_fail_errno(err);
    for (const struct dirent *entry; (errno = 0, entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        file_facts facts = {.name = arena_strdup(memory, entry->d_name)};
        if (!look(dirfd(folder), entry->d_name, &facts) || (!facts.kind && entry->d_type == DT_LNK))
            facts.kind = FILE_SPECIAL;
        if (facts.kind) *ARENA_PUSH(memory, out->entries, out->count) = facts;
    }
    weir_status status = errno ? fs_fail_errno(err) : WEIR_OK;
    closedir(folder);
    return status;
}

static weir_status read_file(file_system *fs, const char *location, uint64_t offset, size_t size, weir_buffer *out,
                             weir_error *err) {
    if (!fs->local || strcmp(fs->local->location, location) != 0) {
        forget(fs);
        int fd = open(file_local_path(location), O_RDONLY | O_CLOEXEC);
        if (fd < 0) return fs_fail_errno(err);
        fs->local = weir_alloc(1, sizeof *fs->local);
        *fs->local = (struct local_files){weir_strdup(location), fd};
    }
    for (ssize_t given = 1; size && given; size -= (size_t)given, offset += (uint64_t)given) {
        given = pread(fs->local->fd, weir_buffer_reserve(out, size), size, (off_t)offset);
        if (given < 0) return fs_fail_errno(err);
        out->size += (size_t)given;
    }
    return WEIR_OK;
}

static weir_status make_folder(file_system *fs, const char *folder, weir_error *err) {
    (void)fs;
    return file_make_folders(file_local_path(folder), ACCESSPERMS) ? WEIR_OK : fs_fail_errno(err);
}

static weir_status rename_file(file_system *fs, const char *from, const char *to, bool *was_there, weir_error *err) {
    (void)fs;
    *was_there = rename(file_local_path(from), file_local_path(to)) == 0;
    if (*was_there) return WEIR_OK;
    weir_status status = fs_fail_errno(err);
    return access(file_local_path(from), F_OK) != 0 && errno == ENOENT ? WEIR_OK : status;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

static weir_status remove_file(file_system *fs, const char *location, bool with_contents, weir_error *err) {
    enum { OPEN_FOLDERS = 16 };
    (void)fs;
    const char *path = file_local_path(location);
    int result = with_contents ? nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) : rmdir(path);
    return result == 0 || errno == ENOENT ? WEIR_OK : fs_fail_errno(err);
}

static weir_status sync_folder(const char *folder, weir_error *err) {
    return file_sync_folder(file_local_path(folder)) ? WEIR_OK : fs_fail_errno(err);
}

/* Only the first call may create it: one that a later attempt has deleted must not come back with its start missing. */
static weir_status append(file_system *fs, file_draft *draft, weir_bytes bytes, bool is_last, weir_error *err) {
    (void)fs;
    int fd = open(file_local_path(draft->location), O_WRONLY | O_CLOEXEC | (draft->size ? O_APPEND : O_CREAT | O_TRUNC),
                  DEFFILEMODE);
    weir_status status =
        fd >= 0 && file_write_all(fd, bytes) && (!is_last || fsync(fd) == 0) ? WEIR_OK : fs_fail_errno(err);
    /* The disk can work while the next rows are made, and not only at the end. */
    if (status == WEIR_OK && !is_last)
        sync_file_range(fd, (off_t)draft->size, (off_t)bytes.size, SYNC_FILE_RANGE_WRITE);
    if (fd >= 0 && close(fd) != 0 && status == WEIR_OK) status = fs_fail_errno(err);
    return status;
}

const fs_driver local_driver = {.check = check,
                                .close = forget,
                                .stat = stat_file,
                                .list = list,
                                .read = read_file,
                                .read_bytes = 256 << 10,
                                .make_folder = make_folder,
                                .rename = rename_file,
                                .remove = remove_file,
                                .sync_folder = sync_folder,
                                .append = append};
