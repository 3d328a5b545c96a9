/* Which columns go into a message's key and value, and in which formats. */
#ifndef CONNECTORS_KAFKA_LAYOUT_H
#define CONNECTORS_KAFKA_LAYOUT_H

#include "connectors/formats/format.h"

typedef struct {
    format_codec value;
    /* Its format is NULL if the table has no key format. It decodes into a batch of its own fields. */
    format_codec key;
    uint32_t *key_columns; /* for each of the key's fields, its column of the table's rows, or FORMAT_UNWANTED */
    bool value_has_key;
    arena memory;
} kafka_layout;

/* Call kafka_layout_close whether or not it succeeds. */
weir_status kafka_layout_open(kafka_layout *layout, const weir_context *context, bool writes, weir_error *err);
void kafka_layout_close(kafka_layout *layout);

/* The key of a METADATA column of the table's rows, or NULL. */
static inline const char *kafka_metadata_key(const weir_table *table, uint32_t column) {
    return table->schema.fields[table->projection.columns[column]].metadata;
}

#endif
