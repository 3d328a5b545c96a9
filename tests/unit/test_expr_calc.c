/* Evaluating batches: laziness, row kinds, the sink's enforcers, and programs from outside. */
#include <assert.h>

#include "sql/expr/calc.h"
#include "sql_harness.h"

#define PAIRS " FROM (VALUES (6, 3), (5, 0), (CAST(NULL AS INT), 2), (1, 4)) AS t(a, b)"
#define SOURCE                                                                                \
    "CREATE TABLE s (id INT PRIMARY KEY NOT ENFORCED, v STRING) WITH ('connector' = 'fake', " \
    "'updating' = 'true');"
#define INTO(type, value)                                                                             \
    SOURCE "CREATE TABLE d (k INT PRIMARY KEY NOT ENFORCED, w " type ") WITH ('connector' = 'fake');" \
           "INSERT INTO d SELECT id, " value " FROM s"

static void test_guarded_expressions_skip_other_rows(void **state) {
    (void)state;
    assert_rows("SELECT CASE WHEN b <> 0 THEN a / b ELSE -1 END" PAIRS, "2|-1|NULL|0");
    assert_rows("SELECT b <> 0 AND a / b > 1, b = 0 OR a / b > 1" PAIRS, "TRUE,TRUE|FALSE,TRUE|NULL,NULL|FALSE,FALSE");
    assert_rows("SELECT a / b" PAIRS " WHERE b <> 0", "2|NULL|0");
    assert_rows("SELECT COALESCE(a, 8 / b)" PAIRS, "6|5|4|1");
    assert_rows("SELECT a FROM (SELECT a, 1 / b AS unused" PAIRS ")", "6|5|NULL|1");
    assert_rows("SELECT a, 1 / 0" PAIRS " WHERE b > 9", "");
    assert_rows("SELECT a / b AS q" PAIRS, "error: column 'q', in the row with a=5, b=0: division by zero");
}

static void test_failure_on_a_repair_row_drops_it(void **state) {
    (void)state;
    const char *rows = "VALUES (1, '10'), (2, 'bad'), (3, '30')";
    assert_string_equal(sql_changes(INTO("INT", "CAST(v AS INT) + 1"), rows, "IRR"), "+I 1,11|-R 3,31");
    assert_string_equal(sql_changes(INTO("STRING", "v") " WHERE CAST(v AS INT) IS NULL OR id = 3", rows, "IRD"),
                        "-D 3,30");
    assert_string_equal(sql_changes(INTO("INT NOT NULL", "TRY_CAST(v AS INT)"), rows, "BRA"), "-U 1,10|+U 3,30");
    assert_string_equal(sql_changes(INTO("INT", "CAST(v AS INT)"), rows, "RDR"),
                        "error: column 'w' of table 'd', in the row with id=2: cannot cast 'bad' to INT");
}

static void test_not_null_enforcer(void **state) {
    (void)state;
    const char *rows = "VALUES (1, 'a'), (2, NULL), (3, 'c')";
    assert_string_equal(
        sql_changes(INTO("STRING NOT NULL", "v"), rows, "III"),
        "error: column 'w' of table 'd', in the row with k=2: cannot write NULL into a NOT NULL column");
    assert_string_equal(
        sql_changes("SET 'table.exec.sink.not-null-enforcer' = 'drop';" INTO("STRING NOT NULL", "v"), rows, "III"),
        "+I 1,a|+I 3,c");
}

static void test_length_enforcer(void **state) {
    (void)state;
#define LENGTHS(rule) "SET 'table.exec.sink.type-length-enforcer' = '" rule "';"
    const char *rows = "VALUES (1, '水'), (2, NULL), (3, '水坝水')";
    assert_string_equal(sql_changes(INTO("CHAR(2)", "v"), rows, "III"), "+I 1,水|+I 2,NULL|+I 3,水坝水");
    assert_string_equal(sql_changes(LENGTHS("TRIM_PAD") INTO("CHAR(2)", "v"), rows, "III"),
                        "+I 1,水 |+I 2,NULL|+I 3,水坝");
    assert_contains(sql_changes(LENGTHS("ERROR") INTO("VARCHAR(2)", "v"), rows, "III"),
                    "k=3: cannot write a value of length 3 into VARCHAR(2)");
    assert_string_equal(sql_changes(LENGTHS("ERROR") INTO("VARCHAR(2)", "v"), rows, "IIR"), "+I 1,水|+I 2,NULL");
}

static void test_overflow_into_a_sink_fails_instead_of_writing_null(void **state) {
    (void)state;
    assert_contains(sql_changes(INTO("DECIMAL(3, 1)", "id"), "VALUES (99, ''), (100, '')", "II"),
                    "id=100: cannot cast 100 to DECIMAL(3, 1): it is out of range");
}

static weir_batch one_source_row(const graph *g) {
    weir_batch input;
    weir_batch_init(&input, g->nodes[0].schema);
    weir_column_append_int(&input.columns[0], 1);
    weir_column_append_bytes(&input.columns[1], "abc", 3);
    weir_batch_end_row(&input, WEIR_INSERT);
    return input;
}

static void test_plain_columns_are_views(void **state) {
    (void)state;
    const graph *g = sql_plan(SOURCE "SELECT v, id + 1 FROM s");
    weir_batch input = one_source_row(g);
    calc *c;
    weir_error err;
    const weir_batch *output;
    assert_ok(calc_open(g->nodes[1].program, input.schema, g->nodes[1].schema, NULL, &c, &err), &err);
    assert_ok(calc_run(c, &input, &output, &err), &err);
    assert_ptr_equal(output->columns[0].values, input.columns[1].values);
    weir_batch_truncate(&input, 0);
    assert_ok(calc_run(c, &input, &output, &err), &err);
    assert_int_equal(weir_batch_rows(output), 0);
    calc_close(c);
    weir_batch_free(&input);
}

static void test_damaged_programs_are_refused_or_safe(void **state) {
    (void)state;
    const graph *g = sql_plan(SOURCE "SELECT CASE WHEN v LIKE 'a%' THEN id * 1.5 END, UPPER(v) || 'x', "
                                     "TRY_CAST(v AS DATE) > DATE '2020-01-01' FROM s WHERE id IN (1, 2) OR v IS NULL");
    const graph_node *node = &g->nodes[1];
    const weir_zone *zone = graph_node_context(g, node).zone;
    weir_batch input = one_source_row(g);
    calc *c;
    weir_error err;
    for (size_t size = 0; size < node->program.size; size++)
        assert_int_equal(calc_open((weir_bytes){node->program.data, size}, input.schema, node->schema, zone, &c, &err),
                         WEIR_INVALID);
    assert_int_equal(calc_open(node->program, node->schema, node->schema, zone, &c, &err), WEIR_INVALID);

    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        weir_buffer damaged = {0};
        weir_buffer_append(&damaged, node->program.data, node->program.size);
        assert(damaged.size);
        damaged.data[unit_random(&seed) % damaged.size] = (uint8_t)(unit_random(&seed) % (round % 2 ? 256 : 20));
        const weir_batch *output;
        if (calc_open(weir_buffer_view(&damaged), input.schema, node->schema, zone, &c, &err) == WEIR_OK) {
            if (calc_run(c, &input, &output, &err) == WEIR_OK) assert_in_range(weir_batch_rows(output), 0, 1);
            calc_close(c);
        }
        weir_buffer_free(&damaged);
    }
    weir_batch_free(&input);
}

/* In a form, i and b stand for a random INT and BOOLEAN expression. */
static void generate(weir_buffer *out, char type, int depth, uint64_t *seed) {
    static const char *const leaves[] = {"X", "Y", "X", "Y", "0", "2", "CAST(NULL AS INT)"};
    static const char *const ints[] = {"(i + i)",
                                       "(i / NULLIF(i, 0))",
                                       "COALESCE(i, i, i)",
                                       "IF(b, i, i)",
                                       "CASE WHEN b THEN i WHEN b THEN i END",
                                       "CASE i WHEN 1, 2 THEN i ELSE i END",
                                       "CHAR_LENGTH(CAST(i AS STRING) || CAST(b AS STRING))"};
    static const char *const booleans[] = {"(i < i)",       "(i IN (1, i, -2))", "(i IS DISTINCT FROM i)", "(b AND b)",
                                           "(b OR b OR b)", "(NOT b)",           "(i BETWEEN i AND i)"};
    const char *const *forms = type == 'b' ? booleans : depth > 0 ? ints : leaves;
    for (const char *at = forms[unit_random(seed) % (type == 'b' && depth <= 0 ? 3 : 7)]; *at; at++) {
        if (*at == 'i' || *at == 'b')
            generate(out, *at, depth - 1, seed);
        else
            weir_buffer_append_byte(out, (uint8_t)*at);
    }
}

/* Batches go through selections and shared NULLs that a single row never needs. */
static void test_a_batch_gives_what_its_rows_give_alone(void **state) {
    (void)state;
    static const char *const values[] = {"CAST(NULL AS INT)", "0", "1", "-2"};
    uint64_t seed = 7;
    for (int round = 0; round < 60; round++) {
        weir_buffer list = {0}, filter = {0}, rows = {0}, expected = {0};
        generate(&list, 'i', 3, &seed);
        generate(&filter, 'b', 1, &seed);
        const char *form = "SELECT %s, X FROM (VALUES %s) AS t(X, Y) WHERE %s IS NOT FALSE";
        for (int i = 0; i < 16; i++) {
            char *row = weir_format("(%s, %s)", values[i / 4], values[i % 4]);
            char *query = weir_format(form, weir_buffer_text(&list), row, weir_buffer_text(&filter));
            const char *alone = sql_rows(query);
            assert_null(strstr(alone, "error"));
            weir_buffer_printf(&expected, "%s%s", expected.size && *alone ? "|" : "", alone);
            weir_buffer_printf(&rows, "%s%s", i ? ", " : "", row);
            free(query);
            free(row);
        }
        char *query = weir_format(form, weir_buffer_text(&list), weir_buffer_text(&rows), weir_buffer_text(&filter));
        assert_rows(query, weir_buffer_text(&expected));
        free(query);
        weir_buffer_free(&list);
        weir_buffer_free(&filter);
        weir_buffer_free(&rows);
        weir_buffer_free(&expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_guarded_expressions_skip_other_rows),
        cmocka_unit_test(test_failure_on_a_repair_row_drops_it),
        cmocka_unit_test(test_not_null_enforcer),
        cmocka_unit_test(test_length_enforcer),
        cmocka_unit_test(test_overflow_into_a_sink_fails_instead_of_writing_null),
        cmocka_unit_test(test_plain_columns_are_views),
        cmocka_unit_test(test_damaged_programs_are_refused_or_safe),
        cmocka_unit_test(test_a_batch_gives_what_its_rows_give_alone),
    };
    return cmocka_run_group_tests(tests, NULL, sql_teardown);
}
