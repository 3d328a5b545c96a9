/* A two-phase sink on a real JobManager and two TaskManagers, which share this process so that it can note each call.
 */
#include <pthread.h>

#include "cli/client.h"
#include "cli/plugins.h"
#include "common/registry.h"
#include "common/settings.h"
#include "jobmanager/jobmanager.h"
#include "sql/session.h"
#include "taskmanager/taskmanager.h"
#include "unit.h"

enum { ROWS = 2000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    weir_buffer calls;          /* Initialize, Recover, Finalize, Abort; a writer's open and close */
    uint64_t made_by[ROWS + 1]; /* for each committed row, the committable that held it */
    uint32_t doubled;
    char fault_at; /* w(rite), c(ommit) or F(inalize) fails once */
    weir_status fault;
    int calls_before_fault;
} target;

/* Notes the call unless it is a frequent one, and fails it if its time has come. */
static weir_status enter(char call, weir_error *err) {
    pthread_mutex_lock(&lock);
    if (call != 'w' && call != 'c') weir_buffer_append_byte(&target.calls, (uint8_t)call);
    bool fails = call == target.fault_at && target.calls_before_fault-- == 0;
    pthread_mutex_unlock(&lock);
    return fails ? weir_fail(err, target.fault, "the planned fault") : WEIR_OK;
}

/* Idempotent, as the contract asks: only a row that comes in two different committables counts as doubled. */
static void publish(const weir_committable *committables, uint32_t count) {
    pthread_mutex_lock(&lock);
    for (const weir_committable *c = committables; count--; c++) {
        uint64_t name = c->checkpoint * WEIR_MAX_PARALLELISM + c->subtask;
        for (unpacker in = {.input = c->data}; in.offset < c->data.size && !in.failed;) {
            uint64_t *made_by = &target.made_by[unpack_below(&in, ROWS + 1)];
            target.doubled += *made_by && *made_by != name;
            *made_by = name;
        }
    }
    pthread_mutex_unlock(&lock);
}

static weir_status open_writer(const weir_context *context, weir_writer_host *host, void **writer, weir_error *err) {
    (void)context, (void)host;
    *writer = weir_alloc(1, sizeof(weir_buffer));
    return enter('(', err);
}

static weir_status write_rows(void *staged, const weir_batch *rows, weir_error *err) {
    for (uint32_t row = 0; row < weir_batch_rows(rows); row++)
        pack_uint(staged, (uint64_t)weir_column_int(rows->columns, row));
    return enter('w', err);
}

static weir_status prepare_commit(void *writer, uint64_t checkpoint, weir_buffer *committable, weir_error *err) {
    (void)checkpoint, (void)err;
    weir_buffer *staged = writer;
    weir_buffer_append(committable, staged->data, staged->size);
    staged->size = 0;
    return WEIR_OK;
}

static weir_status commit_in_writer(void *writer, const weir_committable *all, uint32_t count, weir_error *err) {
    (void)writer;
    WEIR_TRY(enter('c', err));
    publish(all, count);
    return WEIR_OK;
}

static void close_writer(void *staged) {
    weir_buffer_free(staged);
    free(staged);
    enter(')', &(weir_error){0});
}

static weir_status plan(const weir_context *context, weir_sink_traits *traits, weir_error *err) {
    (void)context, (void)err;
    *traits = (weir_sink_traits){.mode = WEIR_SINK_APPEND, .fences = true};
    return WEIR_OK;
}

static weir_status commit_globally(const weir_context *context, const weir_committable *all, uint32_t count,
                                   weir_error *err) {
    (void)context;
    return commit_in_writer(NULL, all, count, err);
}

static weir_status recover(const weir_context *context, const weir_committable *all, uint32_t count, weir_error *err) {
    (void)context;
    publish(all, count);
    return enter('R', err);
}

#define HOOK(name, call)                                                    \
    static weir_status name(const weir_context *context, weir_error *err) { \
        (void)context;                                                      \
        return enter(call, err);                                            \
    }
HOOK(initialize, 'I')
HOOK(finalize, 'F')
HOOK(abort_job, 'A')

static weir_writer writer = {
    .open = open_writer, .write = write_rows, .prepare_commit = prepare_commit, .close = close_writer};
static weir_sink sink = {.plan = plan,
                         .initialize_global = initialize,
                         .recover_global = recover,
                         .finalize_global = finalize,
                         .abort_global = abort_job,
                         .writer = &writer};
static const weir_connector connector = {
    .abi_version = WEIR_ABI_VERSION, .name = "staging", .options = (const weir_option[]){{0}}, .sink = &sink};

static const char script[] =
    "SET 'parallelism.default' = '4'; SET 'execution.checkpointing.interval' = '10ms';"
    "SET 'restart-strategy.exponential-delay.initial-backoff' = '1ms';"
    "CREATE TABLE s (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '8000', 'scan.parallelism' = '3',"
    " 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '2000');"
    "CREATE TABLE t (n INT) WITH ('connector' = 'staging'); INSERT INTO t SELECT * FROM s";

static job_state run_job(process *p, const address *jobmanager_address, const weir_options *settings) {
    weir_error err;
    session *s = session_new(settings);
    session_jobs jobs = {0};
    assert_ok(session_compile(s, "job.sql", weir_bytes_of(script), &jobs, &err), &err);
    client c;
    unique_id id;
    assert_ok(client_connect(&c, p, jobmanager_address, 1, settings, &err), &err);
    assert_ok(client_submit(&c, &(client_submission){.graphs = jobs.graphs, .graph_count = 1}, &id, &err), &err);
    while (!client_status(&c, &id) || !job_state_is_over(client_status(&c, &id)->state))
        assert_ok(client_turn(&c, &err), &err);
    job_state end = client_status(&c, &id)->state;
    client_close(&c);
    session_jobs_free(&jobs);
    session_free(s);
    return end;
}

static job_state run_cluster(void) {
    weir_options settings = {.table = settings_table};
    jobmanager_config config = {.listen = {.host = "127.0.0.1"}, .settings = &settings};
    taskmanager_config member_config = {&config.listen, 1, {.host = "127.0.0.1"}, NULL, 2, &settings};
    process *p = &(process){0};
    transport *transports[2];
    jobmanager *jm;
    taskmanager *tm[2];
    weir_error err;
    process_open(p, NULL);
    assert_ok(jobmanager_start(p->transport, &config, &jm, &err), &err);
    for (int i = 0; i < 2; i++) {
        transports[i] = transport_new(&p->loop, NULL);
        assert_ok(taskmanager_start(transports[i], &member_config, &tm[i], &err), &err);
    }
    job_state end = run_job(p, &config.listen, &settings);
    for (int i = 0; i < 2; i++) {
        taskmanager_leave(tm[i]);
        while (!taskmanager_has_left(tm[i])) process_turn(p);
        taskmanager_free(tm[i]);
        transport_free(transports[i]);
    }
    while (!jobmanager_is_at_rest(jm)) process_turn(p);
    jobmanager_free(jm);
    process_close(p);
    return end;
}

/* hooks: the global calls. No writer may be open during one, and a finished job has committed each row once. */
static void assert_run(char fault_at, weir_status fault, job_state end, const char *hooks) {
    for (int globally = 0; globally < 2; globally++) {
        sink.commit = globally ? commit_globally : NULL;
        writer.commit = globally ? NULL : commit_in_writer;
        memset(&target, 0, sizeof target);
        target.fault_at = fault_at;
        target.fault = fault;
        target.calls_before_fault = fault_at == 'w' ? 3 : 0;
        assert_string_equal(job_state_name(run_cluster()), job_state_name(end));

        weir_buffer seen = {0};
        int open = 0;
        const char *calls = weir_buffer_text(&target.calls);
        assert_int_equal(calls[0], 'I');
        for (const char *call = calls; *call; call++) {
            open += (*call == '(') - (*call == ')');
            if (*call == '(' || *call == ')') continue;
            assert_int_equal(open, 0);
            weir_buffer_append_byte(&seen, (uint8_t)*call);
        }
        assert_string_equal(weir_buffer_text(&seen), hooks);
        assert_int_equal(calls[target.calls.size - 1], seen.data[seen.size - 1]);
        assert_int_equal(target.doubled, 0);
        for (int row = 1; end == JOB_FINISHED && row <= ROWS; row++) assert_true(target.made_by[row]);
        weir_buffer_free(&seen);
        weir_buffer_free(&target.calls);
    }
}

static void hooks_bracket_the_writers(void **state) {
    (void)state;
    assert_run(0, WEIR_OK, JOB_FINISHED, "IF");
}

static void a_restart_recovers_and_does_not_initialize_again(void **state) {
    (void)state;
    assert_run('w', WEIR_UNAVAILABLE, JOB_FINISHED, "IRF");
}

static void a_commit_that_was_cut_short_is_made_up_for(void **state) {
    (void)state;
    assert_run('c', WEIR_UNAVAILABLE, JOB_FINISHED, "IRF");
}

static void a_final_failure_aborts_also_in_finalizing(void **state) {
    (void)state;
    assert_run('w', WEIR_INVALID, JOB_FAILED, "IA");
    assert_run('F', WEIR_INVALID, JOB_FAILED, "IFA");
}

int main(void) {
    plugins_register_builtin();
    registry_add(&connector);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hooks_bracket_the_writers),
        cmocka_unit_test(a_restart_recovers_and_does_not_initialize_again),
        cmocka_unit_test(a_commit_that_was_cut_short_is_made_up_for),
        cmocka_unit_test(a_final_failure_aborts_also_in_finalizing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
