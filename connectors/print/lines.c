/* One write() to a file or a terminal stays in one piece. One to a pipe or a socket does only up to PIPE_BUF bytes, and
 * a line may be longer, so there the writers take turns. */
#include "connectors/print/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* A lock on a file belongs to the whole process, so its threads need another. */
static pthread_mutex_t thread_turn = PTHREAD_MUTEX_INITIALIZER;

/* False only when another process holds the lock: a stream that cannot be locked is written to all the same. */
static bool set_lock(int fd, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET};
    return fcntl(fd, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool take_turn(int fd) {
    if (pthread_mutex_trylock(&thread_turn) != 0) return false;
    if (set_lock(fd, F_WRLCK)) return true;
    pthread_mutex_unlock(&thread_turn);
    return false;
}

static void end_turn(int fd) {
    set_lock(fd, F_UNLCK);
    pthread_mutex_unlock(&thread_turn);
}

/* Ends at the end of a line if it can, so that a writer that is cancelled or killed leaves no half of one. */
static size_t piece_size(weir_bytes lines, size_t max_bytes) {
    if (lines.size <= max_bytes) return lines.size;
    const uint8_t *newline = memrchr(lines.data, '\n', max_bytes);
    return newline ? (size_t)(newline - lines.data) + 1 : max_bytes;
}

static weir_status write_pieces(const weir_context *context, int fd, weir_bytes lines, size_t max_bytes,
                                weir_error *err) {
    while (lines.size) {
        WEIR_TRY(weir_wait(context, fd, POLLOUT, -1, NULL, err));
        ssize_t written = write(fd, lines.data, piece_size(lines, max_bytes));
        if (written < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (written < 0)
            return weir_fail(err, WEIR_INVALID, "cannot print the rows of table \"%s\": %s", context->table->name,
                             strerror(errno));
        lines = (weir_bytes){lines.data + written, lines.size - (size_t)written};
    }
    return WEIR_OK;
}

weir_status print_lines(const weir_context *context, int fd, weir_bytes lines, weir_error *err) {
    struct stat stream;
    if (fstat(fd, &stream) != 0 || !(S_ISFIFO(stream.st_mode) || S_ISSOCK(stream.st_mode)))
        return write_pieces(context, fd, lines, SIZE_MAX, err);
    while (!take_turn(fd)) WEIR_TRY(weir_wait(context, -1, 0, 1, NULL, err));
    /* A pipe that polls as writable takes this much without blocking, so a stalled reader cannot delay a cancel. */
    weir_status status = write_pieces(context, fd, lines, PIPE_BUF, err);
    end_turn(fd);
    return status;
}
