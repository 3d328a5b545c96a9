/* The trust and key stores that a table's properties name. */
#ifndef CONNECTORS_KAFKA_TLS_H
#define CONNECTORS_KAFKA_TLS_H

#include "connectors/kafka/properties.h"

/* Reads them into conf, if the protocol uses TLS. May set *chain_fd, which must stay open until the client is made. */
weir_status kafka_tls_apply(const weir_options *options, rd_kafka_conf_t *conf, int *chain_fd, weir_error *err);

#endif
