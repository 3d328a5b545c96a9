#include "sql_harness.h"

#include "common/batch_codec.h"
#include "common/registry.h"
#include "common/settings.h"
#include "sql/expr/calc.h"

#define MAX_CALCS 8

static weir_status plan_source(const weir_context *context, weir_source_traits *traits, weir_error *err) {
    const weir_options *options = &context->table->options;
    const char *url = weir_option_text(options, "url");
    if (url) return weir_fail_at(err, WEIR_INVALID, weir_option_pos(options, "url"), "cannot use '%s'", url);
    *traits = (weir_source_traits){.bounded = weir_option_bool(options, "bounded"),
                                   .updating = weir_option_bool(options, "updating"),
                                   .projects = weir_option_bool(options, "projects")};
    return WEIR_OK;
}

static weir_status plan_sink(const weir_context *context, weir_sink_traits *traits, weir_error *err) {
    (void)err;
    const weir_options *options = &context->table->options;
    *traits = (weir_sink_traits){.mode = context->table->primary_key.count ? WEIR_SINK_UPSERT : WEIR_SINK_APPEND,
                                 .overwrites = weir_option_bool(options, "overwrites"),
                                 .single_writer = weir_option_bool(options, "single")};
    if (weir_option_is(options, "mode", "changelog")) traits->mode = WEIR_SINK_CHANGELOG;
    return WEIR_OK;
}

static const weir_option fake_options[] = {
    {.key = "updating", .type = WEIR_OPTION_BOOLEAN},
    {.key = "bounded", .type = WEIR_OPTION_BOOLEAN},
    {.key = "projects", .type = WEIR_OPTION_BOOLEAN},
    {.key = "overwrites", .type = WEIR_OPTION_BOOLEAN},
    {.key = "single", .type = WEIR_OPTION_BOOLEAN},
    {.key = "mode"},
    {.key = "hostname"},
    {.key = "url"},
    {.key = "password", .secret = true},
    {.key = "pin", .secret = true},
    WEIR_SINK_PARALLELISM,
    WEIR_SCAN_PARALLELISM,
    {0},
};

static const weir_connector fake = {.abi_version = WEIR_ABI_VERSION,
                                    .name = "fake",
                                    .options = fake_options,
                                    .source = &(const weir_source){.plan = plan_source},
                                    .sink = &(const weir_sink){.plan = plan_sink}};

static graph job;
static weir_buffer answer;

int sql_teardown(void **state) {
    (void)state;
    graph_free(&job);
    weir_buffer_free(&answer);
    return 0;
}

static bool compile(const char *script, weir_error *err) {
    if (!registry_find(fake.name)) registry_add(&fake);
    sql_teardown(NULL);
    session *s = session_new(&(weir_options){.table = settings_table});
    session_jobs jobs = {0};
    bool good = session_compile(s, "job.sql", weir_bytes_of(script), &jobs, err) == WEIR_OK;
    if (!good) session_render_error(s, err, &answer);
    session_free(s);
    if (good && jobs.count) {
        weir_buffer encoded = {0};
        graph_encode(&jobs.graphs[jobs.count - 1], &encoded);
        assert_ok(graph_decode(weir_buffer_view(&encoded), &job, err), err);
        weir_buffer_free(&encoded);
    }
    session_jobs_free(&jobs);
    return good;
}

const graph *sql_plan(const char *script) {
    weir_error err;
    assert_ok(compile(script, &err) ? WEIR_OK : WEIR_INVALID, &err);
    return &job;
}

const char *sql_error(const char *script) {
    weir_error err;
    compile(script, &err);
    return weir_buffer_text(&answer);
}

const char *sql_types(const char *script) {
    weir_schema schema = graph_result(sql_plan(script))->schema;
    for (uint32_t i = 0; i < schema.count; i++)
        weir_buffer_printf(&answer, "%s%s", i ? "|" : "", weir_type_name(schema.fields[i].type).text);
    return weir_buffer_text(&answer);
}

static const char *show_error(const weir_error *err) {
    answer.size = 0;
    weir_buffer_printf(&answer, "error: %s", err->message);
    return weir_buffer_text(&answer);
}

static void show_rows(const weir_batch *rows, const weir_zone *zone, bool with_kinds) {
    for (uint32_t row = 0; row < weir_batch_rows(rows); row++) {
        if (row) weir_buffer_append_byte(&answer, '|');
        if (with_kinds) weir_buffer_printf(&answer, "%s ", weir_row_kind_text(weir_batch_kind(rows, row)));
        for (uint32_t i = 0; i < rows->schema.count; i++) {
            if (i) weir_buffer_append_byte(&answer, ',');
            weir_format_value(&answer, rows->schema.fields[i].type, &rows->columns[i], row, zone);
        }
    }
}

static void read_values(const graph *g, weir_batch *rows) {
    assert_int_equal(g->nodes[0].kind, GRAPH_VALUES);
    unpacker in = {.input = g->nodes[0].table.plan};
    weir_batch_init(rows, g->nodes[0].schema);
    for (uint32_t count = unpack_count(&in); count; count--) {
        weir_batch part;
        weir_batch_init(&part, rows->schema);
        unpack_batch(&in, &part);
        weir_batch_gather(rows, &part, NULL, weir_batch_rows(&part));
        weir_batch_free(&part);
    }
    assert_true(unpack_done(&in));
}

/* Twice, since calcs reuse their buffers and the second batch must not see the first. */
static const char *run_calcs(weir_batch *input, bool with_kinds) {
    const weir_zone *zone = graph_node_context(&job, &job.nodes[0]).zone;
    calc *calcs[MAX_CALCS];
    uint32_t count = 0;
    weir_error err;
    for (const graph_node *node = &job.nodes[1]; node->kind == GRAPH_CALC && count < MAX_CALCS; node++)
        assert_ok(calc_open(node->program, node[-1].schema, node->schema, zone, &calcs[count++], &err), &err);
    for (int round = 0; round < 2; round++) {
        const weir_batch *rows = input;
        weir_status status = WEIR_OK;
        for (uint32_t i = 0; i < count && status == WEIR_OK; i++) status = calc_run(calcs[i], rows, &rows, &err);
        answer.size = 0;
        if (status == WEIR_OK)
            show_rows(rows, zone, with_kinds);
        else
            show_error(&err);
    }
    while (count) calc_close(calcs[--count]);
    weir_batch_free(input);
    return weir_buffer_text(&answer);
}

const char *sql_rows(const char *script) {
    weir_error err;
    if (!compile(script, &err)) return show_error(&err);
    weir_batch rows;
    read_values(&job, &rows);
    return run_calcs(&rows, false);
}

const char *sql_changes(const char *script, const char *input, const char *kinds) {
    static const char letters[] = "IBADR";
    sql_plan(input);
    graph values = job;
    job = (graph){0};
    weir_batch rows;
    read_values(&values, &rows);
    assert_int_equal(strlen(kinds), weir_batch_rows(&rows));
    for (size_t row = 0; kinds[row]; row++) rows.kinds.data[row] = (uint8_t)(strchr(letters, kinds[row]) - letters);
    rows.schema = sql_plan(script)->nodes[0].schema;
    run_calcs(&rows, true);
    graph_free(&values);
    return weir_buffer_text(&answer);
}
