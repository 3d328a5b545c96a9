#include "connectors/kafka/producer.h"

enum { WAIT_MS = 100, SHOW_AFTER_MS = 2000 };

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque) {
    (void)handle;
    kafka_producer *p = opaque;
    if (!message->err || p->failure) return;
    p->failure = message->err;
    snprintf(p->failed_topic, sizeof p->failed_topic, "%s", rd_kafka_topic_name(message->rkt));
}

static int32_t by_slot(const rd_kafka_topic_t *topic, const void *key, size_t key_size, int32_t count,
                       void *topic_opaque, void *slot) {
    (void)topic, (void)key, (void)key_size, (void)topic_opaque;
    return (int32_t)(((uintptr_t)slot - 1) % (uint32_t)count);
}

weir_status kafka_producer_open(kafka_producer *p, const weir_context *context, bool has_slots,
                                const char *transactional_id, weir_error *err) {
    *p = (kafka_producer){0};
    WEIR_TRY(kafka_client_configure(&p->client, context, true, err));
    rd_kafka_conf_t *conf = p->client.conf;
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    if (transactional_id)
        kafka_set(conf, "transactional.id", transactional_id);
    else if (!kafka_property(&context->table->options, "delivery.timeout.ms"))
        kafka_set(conf, "delivery.timeout.ms", "120000");
    kafka_set(conf, "partitioner", "murmur2_random");
    if (has_slots) {
        rd_kafka_topic_conf_set_partitioner_cb(rd_kafka_conf_get_default_topic_conf(conf), by_slot);
        /* Otherwise a message without a key would never reach the partitioner. */
        kafka_set(conf, "sticky.partitioning.linger.ms", "0");
    }
    return kafka_client_start(&p->client, err);
}

void kafka_producer_close(kafka_producer *p) {
    if (p->client.handle) {
        rd_kafka_purge(p->client.handle,
                       RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
        rd_kafka_poll(p->client.handle, 0);
    }
    for (uint32_t i = 0; i < p->topic_count; i++) rd_kafka_topic_destroy(p->topics[i]);
    free(p->topics);
    kafka_client_close(&p->client);
    *p = (kafka_producer){0};
}

static weir_status fail(kafka_producer *p, rd_kafka_resp_err_t code, const char *topic, weir_error *err) {
    char what[KAFKA_MAX_TOPIC_BYTES + 40], detail[512] = "";
    snprintf(what, sizeof what, "write to topic '%s'", topic);
    rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(p->client.handle, detail, sizeof detail);
    /* librdkafka has waited 30 s for the topic by now. */
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) code = RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    return kafka_fail(&p->client, fatal ? fatal : code, what, detail, err);
}

weir_status kafka_producer_check(kafka_producer *p, weir_error *err) {
    rd_kafka_poll(p->client.handle, 0);
    return p->failure ? fail(p, p->failure, p->failed_topic, err) : WEIR_OK;
}

/* Between two short waits. */
static weir_status keep_waiting(kafka_producer *p, int64_t began_ms, weir_error *err) {
    WEIR_TRY(kafka_producer_check(p, err));
    WEIR_TRY(weir_wait(p->client.context, -1, 0, 0, NULL, err));
    if (weir_clock_ms() - began_ms < SHOW_AFTER_MS) return WEIR_OK;
    kafka_client_show_waiting(&p->client);
    p->shows_waiting = true;
    return WEIR_OK;
}

static void stop_waiting(kafka_producer *p) {
    if (p->shows_waiting) weir_set_waiting(p->client.context, NULL);
    p->shows_waiting = false;
}

static rd_kafka_topic_t *topic_named(kafka_producer *p, weir_bytes name) {
    for (uint32_t tried = 0; tried < p->topic_count; tried++, p->last_topic = (p->last_topic + 1) % p->topic_count)
        if (weir_bytes_equal(name, weir_bytes_of(rd_kafka_topic_name(p->topics[p->last_topic]))))
            return p->topics[p->last_topic];
    char *text = weir_strndup((const char *)name.data, name.size);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(p->client.handle, text, NULL);
    free(text);
    if (topic) *WEIR_PUSH(p->topics, p->topic_count) = topic;
    return topic;
}

static rd_kafka_resp_err_t produce(kafka_producer *p, rd_kafka_topic_t *topic, const kafka_message *m) {
    rd_kafka_headers_t *headers = m->headers.size ? rd_kafka_headers_new(1) : NULL;
    for (weir_bytes rest = m->headers, name, value; weir_item_next(&rest, &name) && weir_item_next(&rest, &value);)
        rd_kafka_header_add(headers, (const char *)name.data, (ssize_t)name.size, value.data, (ssize_t)value.size);
    void *slot = (void *)(uintptr_t)m->slot; // NOLINT(performance-no-int-to-ptr): it is never followed
    const rd_kafka_vu_t parts[] = {
        {RD_KAFKA_VTYPE_RKT, .u.rkt = topic},
        {RD_KAFKA_VTYPE_MSGFLAGS, .u.i = RD_KAFKA_MSG_F_COPY},
        {RD_KAFKA_VTYPE_KEY, .u.mem = {(void *)m->key.data, m->key.size}},
        {RD_KAFKA_VTYPE_VALUE, .u.mem = {(void *)m->value.data, m->value.size}},
        {RD_KAFKA_VTYPE_TIMESTAMP, .u.i64 = m->time_ms},
        {RD_KAFKA_VTYPE_OPAQUE, .u.ptr = slot},
        {RD_KAFKA_VTYPE_HEADERS, .u.headers = headers},
    };
    rd_kafka_error_t *error = rd_kafka_produceva(p->client.handle, parts, WEIR_COUNT(parts) - !headers);
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    if (error && headers) rd_kafka_headers_destroy(headers);
    rd_kafka_error_destroy(error);
    return code;
}

weir_status kafka_producer_send(kafka_producer *p, const kafka_message *message, weir_error *err) {
    rd_kafka_topic_t *topic = topic_named(p, message->topic);
    if (!topic) return kafka_fail(&p->client, rd_kafka_last_error(), "open a topic", NULL, err);
    rd_kafka_resp_err_t code = produce(p, topic, message);
    if (!code) return WEIR_OK;
    /* A message that is longer than the whole buffer would wait for ever. */
    for (int64_t began_ms = weir_clock_ms(); code == RD_KAFKA_RESP_ERR__QUEUE_FULL;) {
        bool was_empty = !rd_kafka_outq_len(p->client.handle);
        WEIR_TRY(weir_wait(p->client.context, -1, 0, 2, NULL, err));
        WEIR_TRY(keep_waiting(p, began_ms, err));
        code = produce(p, topic, message);
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || !was_empty) continue;
        weir_error_set(err, (weir_sql_pos){0}, "a message for topic '%s' is longer than the producer's buffer",
                       rd_kafka_topic_name(topic));
        weir_hint(err, "Raise 'properties.buffer.memory'.");
        return WEIR_INVALID;
    }
    stop_waiting(p);
    WEIR_TRY(kafka_producer_check(p, err));
    return code ? fail(p, code, rd_kafka_topic_name(topic), err) : WEIR_OK;
}

weir_status kafka_producer_flush(kafka_producer *p, weir_error *err) {
    for (int64_t began_ms = weir_clock_ms(); rd_kafka_flush(p->client.handle, WAIT_MS);)
        WEIR_TRY(keep_waiting(p, began_ms, err));
    stop_waiting(p);
    WEIR_TRY(kafka_producer_check(p, err));
    kafka_client_note_answer(&p->client);
    return WEIR_OK;
}
