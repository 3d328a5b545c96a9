#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define READ_BYTES 65536

static weir_status cannot_read(const char *name, weir_error *err) {
    return weir_fail(err, WEIR_INVALID, "cannot read %s: %s", name, strerror(errno));
}

weir_status file_read_fd(int fd, const char *name, size_t limit_bytes, weir_buffer *out, weir_error *err) {
    while (out->size <= limit_bytes) {
        ssize_t size = read(fd, weir_buffer_reserve(out, READ_BYTES), READ_BYTES);
        if (size == 0) break;
        if (size > 0)
            out->size += (size_t)size;
        else if (errno != EINTR)
            return cannot_read(name, err);
    }
    return WEIR_OK;
}

weir_status file_read(const char *path, size_t limit_bytes, weir_buffer *out, weir_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return cannot_read(path, err);
    weir_status status = file_read_fd(fd, path, limit_bytes, out, err);
    close(fd);
    return status;
}

bool file_write_all(int fd, weir_bytes bytes) {
    while (bytes.size) {
        ssize_t size = write(fd, bytes.data, bytes.size);
        if (size >= 0)
            bytes = (weir_bytes){bytes.data + size, bytes.size - (size_t)size};
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

char *file_absolute_path(const char *path) {
    char *here = *path == '/' ? NULL : get_current_dir_name();
    char *absolute = here ? weir_format("%s/%s", here, path) : weir_strdup(path);
    free(here);
    return absolute;
}
