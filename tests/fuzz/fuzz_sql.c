/* Scripts: the lexer, parser, binder and planner, and the functions as they fold constants. */
#include <jansson.h>

#include "common/scan.h"
#include "common/settings.h"
#include "fuzz.h"
#include "sql/session.h"

/* The functions that make a value of any size from a few bytes, and the statement that connects to a server. */
static bool is_harmless(const uint8_t *data, size_t size) {
    char *text = weir_format("%.*s", (int)size, data);
    bool harmless = !strcasestr(text, "REPEAT") && !strcasestr(text, "PAD") && !strcasestr(text, "CATALOG");
    for (const char *at = text; *at && harmless; at++) harmless = *at != '(' || strspn(at + 1, " 0123456789") < 7;
    free(text);
    return harmless;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!is_harmless(data, size)) return -1;
    session *s = session_new(&(weir_options){.table = settings_table});
    session_jobs jobs = {0};
    weir_error err;
    weir_buffer out = {0};
    if (session_compile(s, "job.sql", (weir_bytes){data, size}, &jobs, &err) != WEIR_OK) {
        session_render_error(s, &err, &out);
        assert(*err.message && weir_utf8_is_valid(weir_buffer_view(&out)));
    }
    for (uint32_t i = 0; i < jobs.count; i++) {
        out.size = 0;
        graph_encode(&jobs.graphs[i], &out);
        bool opens = fuzz_plan(weir_buffer_view(&out));
        assert(opens);
    }
    weir_buffer_free(&out);
    session_jobs_free(&jobs);
    session_free(s);
    return 0;
}

static void add_scripts(weir_bytes cases) {
    json_error_t end;
    for (json_t *next; (next = json_loadb((const char *)cases.data, cases.size, JSON_DISABLE_EOF_CHECK, &end));) {
        weir_bytes script = weir_bytes_of(json_string_value(json_object_get(next, "sql")));
        if (script.size < 1000) fuzz_add_seed(script);
        json_decref(next);
        scan_skip(&cases, (size_t)end.position);
    }
}

void fuzz_make_seeds(void) {
    fuzz_read_files("../conformance/cases/*.jsonl", add_scripts);
    fuzz_add_seed(weir_bytes_of("CREATE TABLE t (a INT PRIMARY KEY NOT ENFORCED, b AS a) WITH ('connector' = 'print');"
                                "SHOW CREATE TABLE t; DESC t; SHOW TABLES NOT ILIKE 'a%'; SET; RESET a.b; SHOW JOBS;"
                                "EXPLAIN INSERT INTO t (a) VALUES (1); ADD JAR 'a'; STOP JOB 'a' WITH SAVEPOINT"));
}
