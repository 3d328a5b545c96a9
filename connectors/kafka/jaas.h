/* The login in Java's sasl.jaas.config: org.example.PlainLoginModule required username="a" password="b"; */
#ifndef CONNECTORS_KAFKA_JAAS_H
#define CONNECTORS_KAFKA_JAAS_H

#include "common/arena.h"

typedef struct {
    const char *username, *password;
} kafka_login;

/* Returns NULL, or a phrase that says what is wrong and quotes nothing of the text. */
const char *kafka_jaas_parse(const char *text, arena *memory, kafka_login *out);

#endif
