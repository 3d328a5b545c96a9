#include "jobmanager/sealed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/file.h"
#include "common/pack.h"

static weir_status cannot_write(const char *path, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "could not write %s: %s", path, strerror(errno));
    weir_hint(err, "Check that the state folder can be written and that its disk has room.");
    return WEIR_UNAVAILABLE;
}

/* Keeps the errno of the first step that failed. */
static bool sync_and_close(int fd, bool good_so_far) {
    if (fd < 0) return false;
    bool good = good_so_far && fsync(fd) == 0;
    int cause = errno;
    close(fd);
    errno = cause;
    return good;
}

static bool sync_folder(const char *path) {
    return sync_and_close(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), true);
}

weir_status sealed_file_write(const char *folder, const char *name, sealed_kind kind, weir_bytes contents,
                              weir_error *err) {
    weir_buffer seal = {0};
    pack_text(&seal, kind.name);
    pack_uint(&seal, kind.format);
    pack_uint(&seal, XXH3_64bits(contents.data, contents.size));
    char *draft = weir_format("%s/draft", folder), *path = weir_format("%s/%s", folder, name);

    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool written = fd >= 0 && file_write_all(fd, weir_buffer_view(&seal)) && file_write_all(fd, contents);
    weir_status status = WEIR_OK;
    if (!sync_and_close(fd, written) || rename(draft, path) != 0 || !sync_folder(folder)) {
        status = cannot_write(path, err);
        unlink(draft);
    }
    free(draft);
    free(path);
    weir_buffer_free(&seal);
    return status;
}

static weir_status unseal(const char *path, sealed_kind kind, weir_buffer *file, weir_error *err) {
    unpacker in = {.input = weir_buffer_view(file)};
    bool right_kind = weir_bytes_equal(unpack_bytes(&in), weir_bytes_of(kind.name));
    uint32_t format = unpack_u32(&in);
    if (right_kind && format > kind.format) {
        weir_error_set(err, (weir_sql_pos){0}, "cannot read %s: a newer Weir wrote it, in format %u", path, format);
        weir_hint(err, "Use that release or a later one. The file was left as it is.");
        return WEIR_INVALID;
    }
    uint64_t checksum = unpack_uint(&in);
    if (in.failed || !right_kind || !format ||
        checksum != XXH3_64bits(file->data + in.offset, file->size - in.offset)) {
        weir_error_set(err, (weir_sql_pos){0}, "cannot read %s: the file is damaged", path);
        weir_hint(err, "Restore the state folder from a backup, or remove the job's folder in it to start anew.");
        return WEIR_INVALID;
    }
    file->size -= in.offset;
    memmove(file->data, file->data + in.offset, file->size);
    return WEIR_OK;
}

weir_status sealed_file_read(const char *folder, const char *name, sealed_kind kind, weir_buffer *contents,
                             weir_error *err) {
    char *path = weir_format("%s/%s", folder, name);
    weir_status status = file_read(path, SIZE_MAX, contents, err);
    if (status == WEIR_OK)
        status = unseal(path, kind, contents, err);
    else
        weir_hint(err, "Restore the file or its permissions, or remove the job's folder to start anew.");
    free(path);
    return status;
}

weir_status sealed_folder_make(const char *path, weir_error *err) {
    if (mkdir(path, S_IRWXU) != 0) return errno == EEXIST ? WEIR_OK : cannot_write(path, err);
    char *parent = weir_format("%s/..", path);
    weir_status status = sync_folder(parent) ? WEIR_OK : cannot_write(path, err);
    free(parent);
    return status;
}
