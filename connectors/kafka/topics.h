/* The topics that a table names, by a list or by a pattern. */
#ifndef CONNECTORS_KAFKA_TOPICS_H
#define CONNECTORS_KAFKA_TOPICS_H

#include "common/arena.h"
#include "connectors/shared/pattern.h"

#define KAFKA_MAX_TOPIC_BYTES 249

typedef struct {
    const char **names; /* none with a pattern */
    uint32_t count;
    name_pattern *pattern;
    arena memory;
} kafka_topics;

/* Call kafka_topics_free whether or not it succeeds. */
weir_status kafka_topics_read(const weir_options *options, kafka_topics *out, weir_error *err);
bool kafka_topics_include(const kafka_topics *topics, weir_bytes name);
void kafka_topics_free(kafka_topics *topics);

/* Takes the next item off a list such as "a; b". NULL at its end. */
char *kafka_list_next(const char **list, arena *memory);

#endif
