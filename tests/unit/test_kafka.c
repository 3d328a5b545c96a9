/* The Kafka connectors' parsers and stored formats, and a marker that may have expired. */
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include "common/control.h"
#include "connectors/builtin.h"
#include "connectors/kafka/jaas.h"
#include "connectors/kafka/splits.h"
#include "connectors/kafka/transactions.h"
#include "unit.h"

static void test_logins_are_read_as_java_reads_them(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"a.b.PlainLoginModule required username=\"me\" password=\"p\";", "me", "p"},
        {" ScramLoginModule\nrequired password = 'a \"b;' username=me ;\n", "me", "a \"b;"},
        {"PlainLoginModule required username=\"\" password=\"\\\"\\\\\\t\\101\\x\" serviceName=kafka;", "", "\"\\\tAx"},
    };
    arena memory = {0};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        kafka_login login;
        assert_null(kafka_jaas_parse(cases[i][0], &memory, &login));
        assert_string_equal(login.username, cases[i][1]);
        assert_string_equal(login.password, cases[i][2]);
    }
    arena_release(&memory);
}

static void test_other_logins_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "not of the form"},
        {"PlainLoginModule required username=a password=\"b\\", "not of the form"},
        {"PlainLoginModule required username=a password;", "not of the form"},
        {"PlainLoginModule required username=a;", "lacks"},
        {"com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true;", "names a module other"},
        {"ScramLoginModule required username=a password=b tokenauth=true;", "has an option other"},
        {"PlainLoginModule required username=a password=b; PlainLoginModule required;", "more than one"},
    };
    arena memory = {0};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_contains(kafka_jaas_parse(cases[i][0], &memory, &(kafka_login){0}), cases[i][1]);
    arena_release(&memory);
}

static void test_a_split_that_is_cut_newer_or_negative_is_refused(void **state) {
    (void)state;
    weir_buffer bytes = {0};
    arena memory = {0};
    weir_error err;
    kafka_split split;
    kafka_split_pack(&bytes, &(kafka_split){"t", 3, 1234567890123, KAFKA_NO_END});
    assert_ok(kafka_split_unpack(weir_buffer_view(&bytes), &memory, &split, &err), &err);
    assert_true(split.partition == 3 && split.next == 1234567890123 && split.end == KAFKA_NO_END);
    for (size_t size = 0; size < bytes.size; size++)
        assert_int_equal(kafka_split_unpack((weir_bytes){bytes.data, size}, &memory, &split, &err), WEIR_INVALID);
    bytes.data[0]++;
    assert_int_equal(kafka_split_unpack(weir_buffer_view(&bytes), &memory, &split, &err), WEIR_INVALID);
    bytes.size = 0;
    kafka_split_pack(&bytes, &(kafka_split){"t", 3, RD_KAFKA_OFFSET_END, KAFKA_NO_END});
    assert_int_equal(kafka_split_unpack(weir_buffer_view(&bytes), &memory, &split, &err), WEIR_INVALID);
    weir_buffer_free(&bytes);
    arena_release(&memory);
}

static void test_a_committable_keeps_null_apart_from_empty_and_is_read_whole_or_not_at_all(void **state) {
    (void)state;
    weir_buffer bytes = {0};
    kafka_committable_add(&bytes, &(kafka_message){.topic = weir_bytes_of("t"), .key = weir_bytes_of(""), .slot = 9});
    unpacker in;
    int64_t made_ms;
    kafka_message message;
    assert_true(kafka_committable_open(weir_buffer_view(&bytes), &in, &made_ms));
    assert_true(kafka_committable_next(&in, &message));
    assert_true(message.key.data && !message.key.size && !message.value.data && message.slot == 9);
    assert_false(kafka_committable_next(&in, &message));
    for (size_t size = 0; size < bytes.size; size++)
        assert_false(kafka_committable_open((weir_bytes){bytes.data, size}, &in, &made_ms));
    bytes.data[0]++;
    assert_false(kafka_committable_open(weir_buffer_view(&bytes), &in, &made_ms));
    weir_buffer_free(&bytes);
}

static int64_t count_messages(rd_kafka_t *client) {
    int64_t low, high;
    assert_int_equal(rd_kafka_query_watermark_offsets(client, "t", 0, &low, &high, 30000), 0);
    return high;
}

/* As a writer would have made it so many days ago. */
static weir_status recover_after(const weir_context *context, int64_t days, weir_error *err) {
    weir_buffer fresh = {0}, aged = {0};
    kafka_committable_add(&fresh, &(kafka_message){.topic = weir_bytes_of("t"), .value = weir_bytes_of("v")});
    unpacker in = {.input = weir_buffer_view(&fresh)};
    pack_uint(&aged, unpack_uint(&in));
    pack_int(&aged, unpack_int(&in) - days * WEIR_SECONDS_PER_DAY * 1000);
    weir_buffer_append(&aged, fresh.data + in.offset, fresh.size - in.offset);
    weir_status status = kafka_recover(context, &(weir_committable){5, 0, weir_buffer_view(&aged)}, 1, err);
    weir_buffer_free(&fresh);
    weir_buffer_free(&aged);
    return status;
}

static void test_rows_whose_marker_may_have_expired_are_not_written_again(void **state) {
    (void)state;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    kafka_set(conf, "test.mock.num.brokers", "1");
    kafka_set(conf, "log_level", "0");
    rd_kafka_t *owner = rd_kafka_new(RD_KAFKA_PRODUCER, conf, NULL, 0);
    rd_kafka_mock_cluster_t *cluster = rd_kafka_handle_mock_cluster(owner);
    assert_int_equal(rd_kafka_mock_topic_create(cluster, "t", 1, 1), 0);
    weir_property properties[] = {
        {.key = "properties.bootstrap.servers", .value = (char *)rd_kafka_mock_cluster_bootstraps(cluster)},
        {.key = "sink.transactional-id-prefix", .value = "once"}};
    weir_table table = {.name = "t", .options = {kafka_connector.options, properties, WEIR_COUNT(properties)}};
    weir_context context = {.table = &table, .job_id = "job", .operator_id = "sink:t", .control = control_new(false)};
    weir_error err;
    assert_int_equal(recover_after(&context, 8, &err), WEIR_INVALID);
    assert_contains(err.message, "may have expired");
    assert_int_equal(count_messages(owner), 0);
    assert_ok(recover_after(&context, 6, &err), &err);
    assert_int_equal(count_messages(owner), 1);
    control_free(context.control);
    rd_kafka_destroy(owner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_logins_are_read_as_java_reads_them),
        cmocka_unit_test(test_other_logins_are_refused),
        cmocka_unit_test(test_a_split_that_is_cut_newer_or_negative_is_refused),
        cmocka_unit_test(test_a_committable_keeps_null_apart_from_empty_and_is_read_whole_or_not_at_all),
        cmocka_unit_test(test_rows_whose_marker_may_have_expired_are_not_written_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
