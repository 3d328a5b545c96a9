/* Java's trust and key stores, as the PEM that librdkafka takes. */
#ifndef CONNECTORS_KAFKA_STORES_H
#define CONNECTORS_KAFKA_STORES_H

#include "weir/memory.h"

typedef struct {
    weir_bytes contents;                 /* JKS, PKCS#12 or PEM */
    const char *password, *key_password; /* or NULL */
    bool wants_key;                      /* its first private key with that one's chain, and not all its certificates */
} kafka_store;

/* Appends to both buffers. Returns NULL, or a phrase that says what is wrong. */
const char *kafka_store_to_pem(const kafka_store *store, weir_buffer *certificates, weir_buffer *key);
/* Restores the lines of PEM that was written into a property, where Java lets any blanks stand for them. */
void kafka_pem_reflow(const char *text, weir_buffer *out);

#endif
