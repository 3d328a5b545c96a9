#include "cli/script.h"

#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"

static bool plan_file(session *s, const char *path, session_jobs *jobs) {
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "<stdin>" : path;
    weir_buffer text = {0}, report = {0};
    weir_error err;
    weir_status status = is_stdin ? file_read_fd(STDIN_FILENO, name, SESSION_MAX_SCRIPT_BYTES, &text, &err)
                                  : file_read(path, SESSION_MAX_SCRIPT_BYTES, &text, &err);
    if (status != WEIR_OK) {
        weir_hint(&err, "Give the path of a SQL script, or - to read one from standard input.");
        log_error(&err);
    } else if ((status = session_compile(s, name, weir_buffer_view(&text), jobs, &err)) != WEIR_OK) {
        session_render_error(s, &err, &report);
        fputs(weir_buffer_text(&report), stderr);
    }
    weir_buffer_free(&report);
    weir_buffer_free(&text);
    return status == WEIR_OK;
}

bool script_compile(session *s, const arguments *args, session_jobs *jobs) {
    const char *init = args->values[FLAG_INIT];
    return (!init || plan_file(s, init, jobs)) &&
           plan_file(s, args->second_operand ? args->second_operand : args->operand, jobs);
}

bool script_plan(const arguments *args, session_jobs *jobs) {
    session *s = session_new(&args->settings);
    bool planned = script_compile(s, args, jobs);
    session_free(s);
    return planned;
}
