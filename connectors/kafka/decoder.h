/* Turns a message into rows: its value, its key and its metadata. */
#ifndef CONNECTORS_KAFKA_DECODER_H
#define CONNECTORS_KAFKA_DECODER_H

#include <librdkafka/rdkafka.h>

#include "connectors/kafka/layout.h"

typedef struct {
    const weir_context *context;
    kafka_layout layout;
    bool upserts;
    weir_batch key; /* the present message's, in one row or none */
    struct metadata_column *metadata;
    uint32_t metadata_count;
    weir_buffer scratch;
} kafka_decoder;

/* Call kafka_decoder_close whether or not it succeeds. */
weir_status kafka_decoder_open(kafka_decoder *d, const weir_context *context, weir_error *err);
/* Appends any number of whole rows. */
weir_status kafka_decode(kafka_decoder *d, const rd_kafka_message_t *message, weir_batch *rows, weir_error *err);
void kafka_decoder_close(kafka_decoder *d);

#endif
