#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/process.h"
#include "common/file.h"

static weir_status write_key(const char *path, weir_bytes key, weir_error *err) {
    int fd = path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR) : STDOUT_FILENO;
    if (fd >= 0 && file_write_all(fd, key) && close(fd) == 0) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "cannot write %s: %s", path ? path : "the key", strerror(errno));
    if (errno == EEXIST) weir_hint(err, "A cluster may be using that key. Remove the file to replace it.");
    return WEIR_INVALID;
}

static int keygen(const arguments *args) {
    const char *path = args->operand ? args->operand : args->values[FLAG_KEY_FILE];
    weir_buffer key = {0};
    weir_error err;
    weir_status status = cluster_key_generate(&key, &err);
    if (status == WEIR_OK) status = write_key(path, weir_buffer_view(&key), &err);
    weir_buffer_free(&key);
    if (status == WEIR_OK && path)
        log_write(LOG_PROGRESS, "wrote %s; give it to every process and client with --key-file", path);
    return status == WEIR_OK ? EXIT_DONE : process_fail(&err, EXIT_FAILED);
}

const command keygen_command = {
    .name = "keygen",
    .operand = "[FILE]",
    .summary = "Make a key that encrypts a cluster's traffic and shuts others out.",
    .details = "It goes to a new FILE that only its owner can read, or else to standard output.\n",
    .makes_key = true,
    .run = keygen,
};
