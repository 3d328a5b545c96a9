/* The graphs that statements become. */
#include "sql_harness.h"

#define SOURCE(options) \
    "CREATE TABLE s (note STRING, id INT, n INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'fake'" options ");"
#define CHANGES SOURCE(", 'updating' = 'true', 'projects' = 'true'")
#define SINK(columns, options) "CREATE TABLE d (" columns ") WITH ('connector' = 'fake'" options ");"
#define KEYED(columns, key) SINK(columns ", PRIMARY KEY (" key ") NOT ENFORCED", "")

/* A shape is each node's id[/parallelism] with exchange[key] between them. A source also lists the columns it reads. */
static void assert_shape(const char *script, const char *expected) {
    const graph *g = sql_plan(script);
    weir_buffer shape = {0};
    for (const graph_node *node = g->nodes; node < g->nodes + g->node_count; node++) {
        if (node->input_count) {
            weir_buffer_append_text(&shape, node->inputs->exchange == GRAPH_HASH ? " hash[" : " forward[");
            for (uint32_t i = 0; i < node->inputs->key.count; i++)
                weir_buffer_printf(&shape, "%u", node->inputs->key.columns[i]);
            weir_buffer_append_text(&shape, "] ");
        }
        weir_buffer_append_text(&shape, node->id);
        if (node->parallelism) weir_buffer_printf(&shape, "/%u", node->parallelism);
        for (uint32_t i = 0; node->kind == GRAPH_SOURCE && i < node->schema.count; i++)
            weir_buffer_printf(&shape, " %s", node->schema.fields[i].name);
        if (node->table.needs_before) weir_buffer_append_text(&shape, " +before");
    }
    assert_string_equal(weir_buffer_text(&shape), expected);
    weir_buffer_free(&shape);
}

static void test_a_plain_copy_has_no_calc_and_no_before_images(void **state) {
    (void)state;
    assert_shape(CHANGES KEYED("a VARCHAR(9), b INT, c INT", "b") "INSERT INTO d SELECT * FROM (SELECT s.* FROM s)",
                 "source:s note id n hash[1] sink:d");
}

static void test_projection_keeps_declared_order_and_the_key(void **state) {
    (void)state;
    assert_shape(CHANGES "SELECT n FROM (SELECT n, note FROM s)",
                 "source:s id n +before forward[0] calc:1 forward[0] result/1");
    const weir_table *table = &sql_plan(CHANGES "SELECT n FROM s")->nodes[0].table;
    assert_memory_equal(table->projection.columns, ((uint32_t[]){1, 2}), 2 * sizeof(uint32_t));
    assert_int_equal(table->rows_key.columns[0], 0);
    assert_shape(SOURCE("") "SELECT id FROM s", "source:s note id n forward[1] calc:1 forward[0] result/1");
    assert_shape("CREATE TABLE s (a INT, b INT) WITH ('connector' = 'fake', 'projects' = 'true'); SELECT 1 FROM s",
                 "source:s a forward[] calc:1 forward[] result/1");
}

static void test_before_images_are_kept_where_a_row_can_leave(void **state) {
    (void)state;
#define INTO_ID KEYED("id INT, n INT NOT NULL", "id") "INSERT INTO d "
    assert_shape(CHANGES INTO_ID "SELECT id, n FROM s", "source:s id n forward[0] calc:sink:d hash[0] sink:d");
    const char *with_before = "source:s id n +before forward[0] calc:sink:d hash[0] sink:d";
    assert_shape(CHANGES INTO_ID "SELECT id, n FROM s WHERE n > 0", with_before);
    assert_shape("SET 'table.exec.sink.not-null-enforcer' = 'DROP';" CHANGES INTO_ID "SELECT id, n FROM s",
                 with_before);
    assert_true(
        sql_plan(CHANGES INTO_ID "SELECT * FROM (SELECT id, n FROM s WHERE n > 0)")->nodes[0].table.needs_before);
    assert_shape(CHANGES KEYED("id INT, n INT", "id, n") "INSERT INTO d SELECT id, n FROM s",
                 "source:s id n +before forward[0] calc:sink:d hash[01] sink:d");
    assert_shape(CHANGES SINK("id INT, n INT", ", 'mode' = 'changelog'") "INSERT INTO d SELECT id, n FROM s",
                 "source:s id n +before forward[0] sink:d");
}

static bool materializes(const char *setting, const char *type, const char *value) {
    char *script =
        weir_format("%s" CHANGES KEYED("j INT, k %s", "k") "INSERT INTO d SELECT id, %s FROM s", setting, type, value);
    const graph *g = sql_plan(script);
    free(script);
    return g->nodes[g->node_count - 2].kind == GRAPH_MATERIALIZE;
}

static void test_keys_survive_only_injective_casts(void **state) {
    (void)state;
    assert_false(materializes("", "INT", "id"));
    assert_false(materializes("", "BIGINT", "id"));
    assert_false(materializes("", "DECIMAL(5, 0)", "id"));
    assert_false(materializes("", "VARCHAR(3)", "CAST(CAST(id AS BIGINT) AS STRING)"));
    assert_true(materializes("", "DECIMAL(5, 0)", "CAST(id AS DECIMAL(5, 0))"));
    assert_true(materializes("", "FLOAT", "id"));
    assert_true(materializes("", "SMALLINT", "CAST(id AS SMALLINT)"));
    assert_true(materializes("", "STRING", "CAST(id AS VARCHAR(3))"));
    assert_true(materializes("", "INT", "id / 2"));
    assert_true(materializes("SET table.exec.sink.type-length-enforcer=TRIM_PAD;", "VARCHAR(3)", "CAST(id AS STRING)"));
    assert_true(materializes("SET table.exec.sink.upsert-materialize=FORCE;", "INT", "id"));
    assert_false(materializes("SET table.exec.sink.upsert-materialize=NONE;", "INT", "n"));
}

static void test_a_foreign_key_is_materialized_at_the_sinks_parallelism(void **state) {
    (void)state;
#define BY_N \
    SINK("id INT, n INT PRIMARY KEY NOT ENFORCED", ", 'sink.parallelism' = '3'") "INSERT INTO d SELECT id, n FROM s"
    assert_shape(CHANGES BY_N,
                 "source:s id n +before forward[0] calc:sink:d hash[1] materialize:d/3 forward[1] sink:d/3");
    assert_shape(SOURCE(", 'scan.parallelism' = '2'") BY_N,
                 "source:s/2 note id n forward[1] calc:sink:d/2 hash[1] sink:d/3");
}

static void test_sinks_refuse_what_they_cannot_take(void **state) {
    (void)state;
    assert_rejected(CHANGES SINK("id INT", "") "INSERT INTO d SELECT id FROM s", "hint: Declare PRIMARY KEY");
    assert_rejected(SINK("id INT", "") "INSERT OVERWRITE d VALUES (1)", "does not support INSERT OVERWRITE");
#define OVERWRITE SINK("id INT", ", 'overwrites' = 'true'") "INSERT OVERWRITE d SELECT id FROM s"
    assert_rejected(SOURCE("") OVERWRITE, "never ends");
    const graph *g = sql_plan(SOURCE(", 'bounded' = 'true'") OVERWRITE);
    assert_true(g->bounded && g->nodes[g->node_count - 1].table.overwrite);
    assert_rejected("SET 'execution.runtime-mode' = 'BATCH';" SOURCE("") "SELECT * FROM s", "in batch mode");
    assert_shape(SINK("id INT", ", 'single' = 'true'") "INSERT INTO d VALUES (1)", "values/1 forward[] sink:d/1");
}

static void test_insert_binds_by_position(void **state) {
    (void)state;
#define WIDE SINK("a BIGINT NOT NULL, b DECIMAL(4, 1), c STRING", "")
    assert_rows(WIDE "INSERT INTO d VALUES (1, 2.25, 'x'), (2, NULL, 'long')", "1,2.3,x|2,NULL,long");
    assert_rows(WIDE "INSERT INTO d (c, a) (SELECT 'x', 5)", "5,NULL,x");
    assert_rows(WIDE "INSERT INTO d (SELECT 5, NULL, NULL)", "5,NULL,NULL");
    assert_rejected(WIDE "INSERT INTO d (b) VALUES (1)", "column 'a' of table 'd' is NOT NULL");
    assert_rejected(WIDE "INSERT INTO d (a, a) VALUES (1, 1)", "listed twice");
    assert_rejected(WIDE "INSERT INTO d VALUES (1, 2)", "the query has 2 columns, but table 'd' has 3");
    assert_rejected(WIDE SOURCE("") "INSERT INTO d SELECT * FROM s",
                    "column 'note' of type STRING into column 'a' of table 'd', of type BIGINT");
    assert_rejected(SINK("a INT", "") "INSERT INTO d VALUES (3000000000)", "write CAST(... AS INT)");
}

static void test_settings_shape_the_job(void **state) {
    (void)state;
    const graph *g = sql_plan("SET 'table.local-time-zone' = 'default';" SINK("a INT", "") "INSERT INTO d VALUES (1)");
    assert_string_equal(g->name, "insert-into_default_catalog.default_database.d");
    assert_string_equal(weir_option_text(&g->settings, "table.local-time-zone"), weir_zone_system_name());
    g = sql_plan("SET parallelism.default = 4 ; set pipeline.name=daily copy -- why\n; SELECT 1");
    assert_string_equal(g->name, "daily copy");
    assert_int_equal(g->parallelism, 4);
    g = sql_plan("SET 'parallelism.default' = '4'; SET 'table.exec.resource.default-parallelism' = '2'; SELECT 1");
    assert_int_equal(g->parallelism, 2);
    g = sql_plan("SET parallelism.default=4; SET pipeline.name=a; RESET 'pipeline.name'; SELECT 1");
    assert_string_equal(g->name, "collect");
    assert_int_equal(g->parallelism, 4);
    assert_int_equal(sql_plan("SET parallelism.default=4; RESET; SELECT 1")->parallelism, 1);
}

static void test_variables_resolve_when_a_table_is_used(void **state) {
    (void)state;
    setenv("WEIR_TEST_HOST", "db${1}", 1);
    const graph *g = sql_plan(SOURCE(", 'hostname' = '${WEIR_TEST_HOST}-$${x}$'") "SELECT * FROM s");
    assert_string_equal(weir_option_text(&g->nodes[0].table.options, "hostname"), "db${1}-${x}$");
    assert_string_equal(sql_plan("SET pipeline.name = ${WEIR_TEST_HOST}; SELECT 1")->name, "db${1}");
    assert_string_equal(sql_error(SOURCE(", 'hostname' = '${WEIR_TEST_UNSET}', 'nonsense' = ''")), "");
    assert_rejected(SOURCE(", 'hostname' = '${WEIR_TEST_UNSET}'") "SELECT * FROM s", "WEIR_TEST_UNSET is not set");
    assert_rejected("SET 'pipeline.name' = '${oops'", "malformed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_plain_copy_has_no_calc_and_no_before_images),
        cmocka_unit_test(test_projection_keeps_declared_order_and_the_key),
        cmocka_unit_test(test_before_images_are_kept_where_a_row_can_leave),
        cmocka_unit_test(test_keys_survive_only_injective_casts),
        cmocka_unit_test(test_a_foreign_key_is_materialized_at_the_sinks_parallelism),
        cmocka_unit_test(test_sinks_refuse_what_they_cannot_take),
        cmocka_unit_test(test_insert_binds_by_position),
        cmocka_unit_test(test_settings_shape_the_job),
        cmocka_unit_test(test_variables_resolve_when_a_table_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, sql_teardown);
}
