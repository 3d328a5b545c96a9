/* A table's `properties.*`, which are those of Kafka's Java client, as a configuration of librdkafka. */
#ifndef CONNECTORS_KAFKA_PROPERTIES_H
#define CONNECTORS_KAFKA_PROPERTIES_H

#include <librdkafka/rdkafka.h>

#include "weir/options.h"

/* The value of 'properties.<name>', or NULL. */
const char *kafka_property(const weir_options *options, const char *name);
bool kafka_property_is(const weir_options *options, const char *name, const char *value);
/* For a setting whose value is Weir's own, and so known to be good. */
void kafka_set(rd_kafka_conf_t *conf, const char *name, const char *value);

/* Refuses what is unknown or cannot be honoured, and sets the rest but for the group and the stores. Opens no file. */
weir_status kafka_properties_apply(const weir_options *options, bool writes, rd_kafka_conf_t *conf, weir_error *err);

#endif
