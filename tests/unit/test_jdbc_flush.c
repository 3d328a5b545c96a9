/* The writer and its flushes, on a driver whose table is an array: (id PRIMARY KEY, code UNIQUE CHECK (code > 0)). */
#include "common/control.h"
#include "common/options.h"
#include "common/settings.h"
#include "connectors/builtin.h"
#include "connectors/jdbc/writer.h"
#include "unit.h"

enum { IDS = 400 };

typedef struct {
    int64_t codes[IDS]; /* 0: no row */
} contents;

typedef struct {
    jdbc_session session;
    weir_table table;
    weir_options settings;
    weir_context context;
    weir_writer_host host;
    weir_input_state input_state;
    contents committed, working, saved;
    bool in_transaction, aborted, down;
    fold_rows loading;
    int loads, commits, statements, deadlocks;
    void *writer;
    weir_batch input;
    weir_error err;
} fake;

static weir_status query(jdbc_session *session, const char *sql, weir_buffer *value, weir_error *err) {
    (void)value;
    fake *f = (fake *)session;
    assert_int_equal(f->loading.count, 0);
    if (f->down) return weir_fail(err, WEIR_UNAVAILABLE, "lost the connection");
    assert_true(f->in_transaction == (strcmp(sql, "BEGIN") != 0));
    assert_true(!f->aborted || strncmp(sql, "ROLLBACK", strlen("ROLLBACK")) == 0);
    f->aborted = false;
    if (strcmp(sql, "COMMIT") == 0) {
        f->committed = f->working;
        f->commits++;
    }
    if (strcmp(sql, "ROLLBACK") == 0) f->working = f->committed;
    if (strcmp(sql, "SAVEPOINT part") == 0) f->saved = f->working;
    if (strcmp(sql, "ROLLBACK TO SAVEPOINT part") == 0) f->working = f->saved;
    f->in_transaction = strcmp(sql, "COMMIT") != 0 && strcmp(sql, "ROLLBACK") != 0;
    return WEIR_OK;
}

static weir_status refuse(fake *f, jdbc_refusal refusal, weir_error *err) {
    f->session.refusal = refusal;
    f->session.refused_field = -1;
    f->aborted = f->in_transaction;
    return weir_fail(err, WEIR_INVALID, refusal == JDBC_CONFLICT ? "duplicate" : "not positive");
}

static int64_t cell(fold_rows rows, uint32_t i, uint32_t column) {
    return weir_column_int(&rows.batch->columns[column], rows.rows[i]);
}

static int owner_of(const contents *table, int64_t code) {
    for (int id = 0; id < IDS; id++)
        if (table->codes[id] == code) return id;
    return -1;
}

static weir_status remove_rows(jdbc_session *session, fold_rows rows, weir_error *err) {
    (void)err;
    for (uint32_t i = 0; i < rows.count; i++) ((fake *)session)->working.codes[cell(rows, i, 0)] = 0;
    return WEIR_OK;
}

static weir_status upsert(jdbc_session *session, fold_rows rows, weir_error *err) {
    fake *f = (fake *)session;
    f->statements++;
    if (f->deadlocks && f->deadlocks--) {
        refuse(f, JDBC_CONTENTION, err);
        return WEIR_UNAVAILABLE;
    }
    for (uint32_t i = 0; i < rows.count; i++) {
        int64_t id = cell(rows, i, 0), code = cell(rows, i, 1);
        if (code <= 0) return refuse(f, JDBC_BAD_VALUE, err);
        if (f->working.codes[id] != code && owner_of(&f->working, code) >= 0) return refuse(f, JDBC_CONFLICT, err);
        f->working.codes[id] = code;
    }
    return WEIR_OK;
}

static weir_status start_load(jdbc_session *session, fold_rows rows, weir_error *err) {
    (void)err;
    ((fake *)session)->loading = rows;
    ((fake *)session)->loads++;
    return WEIR_OK;
}

static weir_status finish_load(jdbc_session *session, weir_error *err) {
    fake *f = (fake *)session;
    fold_rows rows = f->loading;
    f->loading.count = 0;
    for (uint32_t i = 0; i < rows.count; i++)
        if (f->working.codes[cell(rows, i, 0)]) return refuse(f, JDBC_CONFLICT, err);
    weir_status status = upsert(session, rows, err);
    if (f->in_transaction) return status;
    if (status == WEIR_OK) f->committed = f->working;
    f->working = f->committed;
    return status;
}

static void blame(jdbc_session *session, fold_rows row, weir_buffer *out) {
    assert_false(((fake *)session)->aborted);
    assert_int_equal(row.count, 1);
    weir_buffer_append_text(out, "column code");
}

static void disconnect(jdbc_session *session) {
    (void)session;
}

static const jdbc_driver driver = {.disconnect = disconnect,
                                   .query = query,
                                   .remove = remove_rows,
                                   .upsert = upsert,
                                   .start_load = start_load,
                                   .finish_load = finish_load,
                                   .blame = blame};

static weir_input_state input_state(weir_writer_host *host) {
    return ((fake *)((char *)host - offsetof(fake, host)))->input_state;
}

static fake *start(char *option, char *value) {
    static const weir_field fields[] = {{.name = "id", .type = {.id = WEIR_INT}},
                                        {.name = "code", .type = {.id = WEIR_BIGINT}}};
    static const uint32_t key[] = {0};
    fake *f = weir_alloc(1, sizeof *f);
    f->table = (weir_table){.rows = {fields, 2}, .rows_key = {key, 1}, .options.table = jdbc_connector.options};
    if (option) options_set(&f->table.options, &(weir_property){.key = option, .value = value});
    f->settings.table = settings_table;
    f->context = (weir_context){.table = &f->table, .settings = &f->settings, .control = control_new(false)};
    f->session = (jdbc_session){.shared.context = &f->context,
                                .driver = &driver,
                                .shown = "t",
                                .schema = f->table.rows,
                                .key = f->table.rows_key,
                                .loads = true};
    f->host = (weir_writer_host){.input_state = input_state};
    f->input_state = WEIR_INPUT_ENDED;
    f->writer = jdbc_writer_new(&f->session, &f->host);
    weir_batch_init(&f->input, f->table.rows);
    return f;
}

static void finish(fake *f) {
    weir_batch_free(&f->input);
    control_free(f->context.control);
    options_free(&f->table.options);
    jdbc_writer_calls.close(f->writer); /* which frees the session, and so f */
}

static void change(fake *f, weir_row_kind kind, int id, int64_t code) {
    weir_column_append_int(&f->input.columns[0], id);
    weir_column_append_int(&f->input.columns[1], code);
    weir_batch_end_row(&f->input, kind);
}

static void insert_all(fake *f) {
    for (int id = 0; id < IDS; id++) change(f, WEIR_INSERT, id, id + 1);
}

static weir_status write_input(fake *f) {
    weir_status status = jdbc_writer_calls.write(f->writer, &f->input, &f->err);
    weir_batch_truncate(&f->input, 0);
    return status;
}

static weir_status checkpoint(fake *f) {
    WEIR_TRY(write_input(f));
    return jdbc_writer_calls.prepare_commit(f->writer, 1, NULL, &f->err);
}

static void test_loads_back_off_while_they_fail_and_come_back(void **state) {
    (void)state;
    fake *f = start(NULL, NULL);
    for (int round = 0; round < 100; round++) {
        insert_all(f);
        assert_ok(checkpoint(f), &f->err);
        assert_int_equal(f->committed.codes[IDS - 1], IDS);
    }
    assert_in_range(f->loads, 2, 10);
    f->loads = 0;
    for (int round = 0; round < 100; round++) {
        f->committed = f->working = (contents){0};
        insert_all(f);
        assert_ok(checkpoint(f), &f->err);
    }
    assert_in_range(f->loads, 35, 100);
    finish(f);
}

static void test_a_refused_row_is_found_quickly_and_nothing_commits(void **state) {
    (void)state;
    fake *f = start(NULL, NULL);
    for (int id = 0; id < IDS; id++) change(f, WEIR_INSERT, id, id == 271 ? -1 : id + 1);
    assert_int_equal(checkpoint(f), WEIR_INVALID);
    assert_string_equal(f->err.message, "table t refuses the row with id=271, in column code: not positive");
    assert_memory_equal(&f->committed, &(contents){0}, sizeof f->committed);
    assert_in_range(f->statements, 1, 25);
    finish(f);
}

static void test_a_true_conflict_names_its_own_row(void **state) {
    (void)state;
    fake *f = start(NULL, NULL);
    for (int id = 0; id < 9; id++) change(f, WEIR_INSERT, id, id == 5 ? 1 : id + 1);
    assert_int_equal(checkpoint(f), WEIR_INVALID);
    assert_string_equal(f->err.message, "table t refuses the row with id=5, in column code: duplicate");
    finish(f);
}

static void test_a_lost_connection_is_no_refusal(void **state) {
    (void)state;
    fake *f = start(NULL, NULL);
    f->down = true;
    change(f, WEIR_INSERT, 1, 1);
    assert_int_equal(checkpoint(f), WEIR_UNAVAILABLE);
    assert_string_equal(f->err.message, "could not write to table t: lost the connection");
    finish(f);
}

static void test_the_users_limits_are_upper_bounds(void **state) {
    (void)state;
    fake *f = start("sink.buffer-flush.max-rows", "100");
    insert_all(f);
    assert_ok(write_input(f), &f->err);
    assert_int_equal(f->commits, IDS / 100);
    finish(f);

    f = start("sink.buffer-flush.interval", "20ms");
    int64_t started_ms = weir_clock_ms();
    change(f, WEIR_INSERT, 1, 1);
    while (f->commits == 0 && weir_clock_ms() < started_ms + 60000) assert_ok(write_input(f), &f->err);
    assert_int_equal(f->committed.codes[1], 1);
    assert_true(weir_clock_ms() >= started_ms + 20);
    finish(f);
}

/* Few codes for few rows, so that codes change owner all the time. Each change is valid where it stands. */
static void make_history(fake *f, uint64_t seed, contents *source) {
    for (int i = 0; i < 200; i++) {
        int id = (int)(unit_random(&seed) % 12);
        int64_t code = 1 + (int64_t)(unit_random(&seed) % 14), old = source->codes[id];
        if (old && unit_random(&seed) % 5 == 0) {
            change(f, WEIR_DELETE, id, old);
            source->codes[id] = 0;
        } else if (owner_of(source, code) < 0) {
            if (old) change(f, WEIR_UPDATE_BEFORE, id, old);
            change(f, old ? WEIR_UPDATE_AFTER : WEIR_INSERT, id, code);
            source->codes[id] = code;
        }
    }
}

static void test_unique_values_change_owner_also_on_replay(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        fake *f = start(NULL, NULL);
        contents source = {0};
        for (uint64_t round = 0; round < 4; round++) {
            contents before = source;
            for (int pass = 0; pass < 2; pass++) {
                source = before;
                make_history(f, seed * 4 + round, &source);
                assert_ok(checkpoint(f), &f->err);
                assert_memory_equal(&f->committed, &source, sizeof source);
            }
        }
        finish(f);
    }
}

/* A source may give rows in any order, as a snapshot does over an older copy of the table. */
static void test_a_row_waits_for_the_one_in_its_way(void **state) {
    (void)state;
    fake *f = start(NULL, NULL);
    insert_all(f);
    assert_ok(checkpoint(f), &f->err);
    for (int id = 0; id < IDS; id++) change(f, WEIR_UPDATE_AFTER, id, id + 2);
    assert_ok(checkpoint(f), &f->err);
    for (int id = 0; id < IDS; id++) assert_int_equal(f->committed.codes[id], id + 2);
    assert_in_range(f->statements, 1, 4 * IDS);
    finish(f);
}

static uint32_t held_count(fake *f) {
    return weir_batch_rows(jdbc_writer_calls.held_rows(f->writer));
}

static void test_a_row_waits_across_flushes_until_the_input_ends(void **state) {
    (void)state;
    fake *f = start(NULL, NULL);
    f->input_state = WEIR_INPUT_BEHIND;
    for (int id = 0; id < 4; id++) change(f, WEIR_INSERT, id, id ? 7 : 1);
    assert_ok(checkpoint(f), &f->err);
    assert_int_equal(held_count(f), 2);
    change(f, WEIR_UPDATE_AFTER, 1, 8);
    change(f, WEIR_UPDATE_AFTER, 2, 9);
    f->input_state = WEIR_INPUT_ENDED;
    assert_ok(checkpoint(f), &f->err);
    assert_int_equal(held_count(f), 0);
    assert_memory_equal(f->committed.codes, ((int64_t[]){1, 8, 9, 7}), 4 * sizeof(int64_t));
    finish(f);
}

static void test_a_deadlock_is_retried_as_often_as_the_user_allows(void **state) {
    (void)state;
    for (int deadlocks = 2; deadlocks <= 3; deadlocks++) {
        fake *f = start("sink.max-retries", "2");
        f->deadlocks = deadlocks;
        change(f, WEIR_INSERT, 1, 5);
        assert_int_equal(checkpoint(f), deadlocks == 2 ? WEIR_OK : WEIR_UNAVAILABLE);
        assert_int_equal(f->committed.codes[1], deadlocks == 2 ? 5 : 0);
        finish(f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_loads_back_off_while_they_fail_and_come_back),
        cmocka_unit_test(test_a_refused_row_is_found_quickly_and_nothing_commits),
        cmocka_unit_test(test_a_true_conflict_names_its_own_row),
        cmocka_unit_test(test_a_lost_connection_is_no_refusal),
        cmocka_unit_test(test_the_users_limits_are_upper_bounds),
        cmocka_unit_test(test_unique_values_change_owner_also_on_replay),
        cmocka_unit_test(test_a_row_waits_for_the_one_in_its_way),
        cmocka_unit_test(test_a_row_waits_across_flushes_until_the_input_ends),
        cmocka_unit_test(test_a_deadlock_is_retried_as_often_as_the_user_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
