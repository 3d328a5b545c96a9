/* Turns a row into a message: its topic, key, value, headers and time, and what decides its partition. */
#ifndef CONNECTORS_KAFKA_ENCODER_H
#define CONNECTORS_KAFKA_ENCODER_H

#include "connectors/kafka/layout.h"
#include "connectors/kafka/message.h"
#include "connectors/kafka/topics.h"

typedef enum {
    KAFKA_BY_KEY,    /* as Java does; messages without one fill a partition's batch at a time */
    KAFKA_BY_WRITER, /* all of a writer's to one partition */
    KAFKA_BY_TURNS,
    KAFKA_BY_PRIMARY_KEY, /* for changes that have no key in their messages, and yet must stay in order */
} kafka_placing;

typedef struct {
    const weir_context *context;
    kafka_layout layout;
    kafka_topics topics;
    kafka_placing placing;
    bool upserts;
    uint32_t topic_column, time_column, headers_column, header_list_column; /* each may be FORMAT_UNWANTED */
    size_t max_bytes;
    uint32_t turn;
    weir_buffer key, value, headers;
} kafka_encoder;

/* Call kafka_encoder_close whether or not it succeeds. */
weir_status kafka_encoder_open(kafka_encoder *e, const weir_context *context, weir_error *err);
/* The message lasts until the next call. It has no topic if the row went to the dead-letter file. */
weir_status kafka_encode(kafka_encoder *e, const weir_batch *rows, uint32_t row, kafka_message *out, weir_error *err);
void kafka_encoder_close(kafka_encoder *e);

#endif
