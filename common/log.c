#include "common/log.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "weir/context.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static log_level least = LOG_PROGRESS;
static bool stamped;
static char status_line[512];

void log_configure(log_level threshold, bool timestamps) {
    least = threshold;
    stamped = timestamps;
}

static void append_time(weir_buffer *line) {
    int64_t now_ms = weir_wall_clock_ms();
    time_t seconds = now_ms / 1000;
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    weir_buffer_printf(line, "%s.%03dZ ", text, (int)(now_ms % 1000));
}

#define ERASE_LINE "\r\033[K"

void log_write(log_level level, const char *format, ...) {
    static const char *const labels[] = {"debug: ", "", "", "note: ", "warning: ", "error: "};
    if (level < least) return;
    weir_buffer line = {0};
    if (stamped) append_time(&line);
    weir_buffer_append_text(&line, labels[level]);
    va_list arguments;
    va_start(arguments, format);
    weir_buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    fprintf(stderr, "%s%s\n%s", *status_line ? ERASE_LINE : "", weir_buffer_text(&line), status_line);
    pthread_mutex_unlock(&lock);
    weir_buffer_free(&line);
}

void log_error(const weir_error *err) {
    log_write(LOG_ERROR, "%s%s%s", err->message, *err->hint ? "\nhint: " : "", err->hint);
}

void log_set_status_line(const char *line) {
    pthread_mutex_lock(&lock);
    if (strcmp(status_line, line) != 0) fprintf(stderr, ERASE_LINE "%s", line);
    snprintf(status_line, sizeof status_line, "%s", line);
    pthread_mutex_unlock(&lock);
}
