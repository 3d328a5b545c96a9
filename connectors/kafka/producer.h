/* Sends messages, and knows whether all have arrived. After a failure it can only be closed. */
#ifndef CONNECTORS_KAFKA_PRODUCER_H
#define CONNECTORS_KAFKA_PRODUCER_H

#include "connectors/kafka/client.h"
#include "connectors/kafka/message.h"
#include "connectors/kafka/topics.h"

/* {0} may be closed. */
typedef struct {
    kafka_client client; /* first, so that its callbacks find the rest */
    rd_kafka_topic_t **topics;
    uint32_t topic_count, last_topic;
    rd_kafka_resp_err_t failure; /* of the first message that was not delivered */
    char failed_topic[KAFKA_MAX_TOPIC_BYTES + 1];
    bool shows_waiting;
} kafka_producer;

/* has_slots: the messages have one. transactional_id may be NULL. */
weir_status kafka_producer_open(kafka_producer *p, const weir_context *context, bool has_slots,
                                const char *transactional_id, weir_error *err);
/* Copies the message, and blocks while the buffer is full. */
weir_status kafka_producer_send(kafka_producer *p, const kafka_message *message, weir_error *err);
/* Fails if any message so far could not be delivered. */
weir_status kafka_producer_check(kafka_producer *p, weir_error *err);
/* WEIR_OK means that the brokers have acknowledged all messages so far. */
weir_status kafka_producer_flush(kafka_producer *p, weir_error *err);
void kafka_producer_close(kafka_producer *p);

#endif
