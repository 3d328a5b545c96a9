#include "connectors/shared/fold.h"
#include "unit.h"

#include <stdio.h>

enum { KEYS = 40 };

/* The key is (name, number), and names share a prefix longer than the part by which keys are first ranked. */
static const weir_field fields[] = {
    {.name = "name", .type = {.id = WEIR_VARCHAR}},
    {.name = "number", .type = {.id = WEIR_INT}},
    {.name = "value", .type = {.id = WEIR_BIGINT}},
};
static const weir_schema schema = {fields, WEIR_COUNT(fields)};
static const weir_key key = {(const uint32_t[]){0, 1}, 2};

/* Keys 0 to KEYS - 1 are in ascending order, with negative numbers among them. */
static void add_row(weir_batch *batch, weir_row_kind kind, int id, int64_t value) {
    char name[32];
    weir_column_append_bytes(&batch->columns[0], name, (size_t)snprintf(name, sizeof name, "customer-%d", id / 8));
    weir_column_append_int(&batch->columns[1], id % 8 * 100 - 300);
    weir_column_append_int(&batch->columns[2], value);
    weir_batch_end_row(batch, kind);
}

static int id_at(fold_rows rows, uint32_t i) {
    weir_bytes name = weir_column_bytes(&rows.batch->columns[0], rows.rows[i]);
    return (name.data[name.size - 1] - '0') * 8 +
           (int)(weir_column_int(&rows.batch->columns[1], rows.rows[i]) + 300) / 100;
}

static int64_t value_at(fold_rows rows, uint32_t i) {
    return weir_column_int(&rows.batch->columns[2], rows.rows[i]);
}

typedef struct {
    weir_batch input;
    fold_buffer buffer;
    fold_changes changes;
} fixture;

static fixture start(weir_key by, uint32_t max_rows, size_t max_bytes) {
    fixture f = {0};
    weir_batch_init(&f.input, schema);
    fold_init(&f.buffer, schema, by, max_rows, max_bytes);
    return f;
}

static uint32_t add_and_fold(fixture *f, uint32_t first) {
    fold_clear(&f->buffer);
    uint32_t next = fold_add(&f->buffer, &f->input, first);
    fold_range(&f->buffer, 0, fold_count(&f->buffer), &f->changes);
    return next;
}

static void finish(fixture *f) {
    weir_batch_free(&f->input);
    fold_free(&f->buffer);
    fold_changes_free(&f->changes);
}

static void test_each_key_ends_in_one_list(void **state) {
    (void)state;
    fixture f = start(key, 100, SIZE_MAX);
    add_row(&f.input, WEIR_INSERT, 1, 10);
    add_row(&f.input, WEIR_DELETE, 1, 10);
    add_row(&f.input, WEIR_REPAIR, 2, 0);
    add_row(&f.input, WEIR_UPDATE_BEFORE, 3, 0);
    add_row(&f.input, WEIR_DELETE, 4, 0);
    add_row(&f.input, WEIR_INSERT, 4, 40);
    add_row(&f.input, WEIR_INSERT, 0, 50);
    add_and_fold(&f, 0);
    assert_int_equal(f.changes.removed.count, 3);
    for (int i = 0; i < 3; i++) assert_int_equal(id_at(f.changes.removed, i), i + 1);
    assert_int_equal(f.changes.changed.count, 1);
    assert_int_equal(value_at(f.changes.changed, 0), 40);
    assert_int_equal(f.changes.added.count, 1);
    assert_int_equal(value_at(f.changes.added, 0), 50);
    assert_int_equal(f.changes.written.count, 2);
    assert_true(fold_is_superseded(&f.buffer, 4));
    assert_false(fold_is_superseded(&f.buffer, 5));
    finish(&f);
}

static void test_an_update_is_never_split(void **state) {
    (void)state;
    fixture f = start(key, 1, SIZE_MAX);
    add_row(&f.input, WEIR_UPDATE_BEFORE, 1, 10);
    add_row(&f.input, WEIR_UPDATE_AFTER, 1, 11);
    add_row(&f.input, WEIR_UPDATE_BEFORE, 1, 11);
    add_row(&f.input, WEIR_UPDATE_AFTER, 2, 11);
    assert_int_equal(add_and_fold(&f, 0), 2);
    assert_int_equal(fold_count(&f.buffer), 1);
    assert_int_equal(f.changes.changed.count, 1);
    assert_int_equal(add_and_fold(&f, 2), 4);
    assert_int_equal(id_at(f.changes.removed, 0), 1);
    assert_int_equal(id_at(f.changes.changed, 0), 2);
    finish(&f);
}

static void test_without_a_key_every_row_stays_in_order(void **state) {
    (void)state;
    fixture f = start((weir_key){0}, 100, SIZE_MAX);
    for (int i = 0; i < 5; i++) add_row(&f.input, WEIR_INSERT, 7, 5 - i);
    add_and_fold(&f, 0);
    assert_int_equal(f.changes.added.count, 5);
    for (int i = 0; i < 5; i++) assert_int_equal(value_at(f.changes.added, i), 5 - i);
    assert_false(fold_is_superseded(&f.buffer, 0));
    finish(&f);
}

static void test_bytes_bound_the_buffer(void **state) {
    (void)state;
    fixture f = start(key, UINT32_MAX, 20000);
    for (int i = 0; i < WEIR_BATCH_ROWS; i++) add_row(&f.input, WEIR_INSERT, i % KEYS, i);
    assert_in_range(add_and_fold(&f, 0), 1, WEIR_BATCH_ROWS / 2);
    assert_true(fold_is_full(&f.buffer));
    finish(&f);
}

static void apply_sorted(fold_rows rows, bool removes, int64_t table[KEYS], bool seen[KEYS]) {
    for (uint32_t i = 0; i < rows.count; i++) {
        int id = id_at(rows, i);
        if (i) assert_true(id_at(rows, i - 1) < id);
        assert_false(seen[id]);
        seen[id] = true;
        table[id] = removes ? 0 : value_at(rows, i);
    }
}

static void test_folding_equals_applying_one_at_a_time(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        uint64_t random = seed;
        fixture f = start(key, 1 + unit_random(&random) % 700, SIZE_MAX);
        int64_t expected[KEYS] = {0}, actual[KEYS] = {0};
        for (int64_t value = 1; value < 1500; value++) {
            int id = (int)(unit_random(&random) % KEYS);
            weir_row_kind kind = (weir_row_kind)(unit_random(&random) % (WEIR_REPAIR + 1));
            add_row(&f.input, kind, id, value);
            expected[id] = weir_row_kind_adds(kind) ? value : 0;
        }
        for (uint32_t row = 0; row < weir_batch_rows(&f.input);) {
            row = add_and_fold(&f, row);
            assert_true(fold_count(&f.buffer) <= f.buffer.max_rows + 1);
            bool seen[KEYS] = {0};
            apply_sorted(f.changes.removed, true, actual, seen);
            apply_sorted(f.changes.changed, false, actual, seen);
            apply_sorted(f.changes.added, false, actual, seen);
        }
        assert_memory_equal(actual, expected, sizeof expected);
        finish(&f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_key_ends_in_one_list),
        cmocka_unit_test(test_an_update_is_never_split),
        cmocka_unit_test(test_without_a_key_every_row_stays_in_order),
        cmocka_unit_test(test_bytes_bound_the_buffer),
        cmocka_unit_test(test_folding_equals_applying_one_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
