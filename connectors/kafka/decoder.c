#include "connectors/kafka/decoder.h"

#include <inttypes.h>

#include "connectors/formats/scalars.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/topics.h"

typedef enum { TOPIC, PARTITION, OFFSET, TIMESTAMP, TIMESTAMP_TYPE, HEADERS, HEADER_LIST, LEADER_EPOCH } metadata_kind;

static const char *const metadata_keys[] = {"topic",          "partition", "offset",      "timestamp",
                                            "timestamp-type", "headers",   "header-list", "leader-epoch"};

typedef struct metadata_column {
    metadata_kind kind;
    uint32_t column;
} metadata_column;

weir_status kafka_decoder_open(kafka_decoder *d, const weir_context *context, weir_error *err) {
    const weir_table *table = context->table;
    *d = (kafka_decoder){.context = context, .upserts = kafka_is_upsert(table)};
    WEIR_TRY(kafka_layout_open(&d->layout, context, false, err));
    weir_batch_init(&d->key, d->layout.key.fields);
    for (uint32_t column = 0; column < table->rows.count; column++) {
        const char *key = kafka_metadata_key(table, column);
        for (metadata_kind kind = 0; key && kind < WEIR_COUNT(metadata_keys); kind++)
            if (strcmp(key, metadata_keys[kind]) == 0)
                *WEIR_PUSH(d->metadata, d->metadata_count) = (metadata_column){kind, column};
    }
    return WEIR_OK;
}

void kafka_decoder_close(kafka_decoder *d) {
    weir_batch_free(&d->key);
    kafka_layout_close(&d->layout);
    weir_buffer_free(&d->scratch);
    free(d->metadata);
}

/* A MAP keeps the last header of each name, and the list keeps all. */
static bool add_headers(kafka_decoder *d, const rd_kafka_message_t *message, bool is_list, weir_column *column) {
    rd_kafka_headers_t *headers;
    rd_kafka_resp_err_t code = rd_kafka_message_headers(message, &headers);
    if (code && code != RD_KAFKA_RESP_ERR__NOENT) return format_fail(&d->layout.value, "the headers are damaged");
    weir_buffer *items = &d->scratch;
    items->size = 0;
    const char *name, *later_name;
    const void *data, *later_data;
    size_t size, later_size;
    for (size_t i = 0; !code && !rd_kafka_header_get_all(headers, i, &name, &data, &size); i++) {
        if (!weir_utf8_is_valid(weir_bytes_of(name)))
            return format_fail(&d->layout.value, "a header's name is not UTF-8");
        bool is_repeated = false;
        for (size_t k = i + 1;
             !is_list && !is_repeated && !rd_kafka_header_get_all(headers, k, &later_name, &later_data, &later_size);
             k++)
            is_repeated = strcmp(name, later_name) == 0;
        if (is_repeated) continue;
        size_t begun = is_list ? weir_item_begin(items) : 0;
        weir_item_append(items, weir_bytes_of(name));
        weir_item_append(items, (weir_bytes){data, data ? size : 0});
        if (is_list) weir_item_end(items, begun);
    }
    weir_column_append_value(column, weir_buffer_value(items));
    return true;
}

static bool add_null(kafka_decoder *d, weir_type type, weir_column *column) {
    weir_column_append_null(column);
    return format_check_null(&d->layout.value, type);
}

static bool add_metadata(kafka_decoder *d, const rd_kafka_message_t *message, metadata_kind kind, weir_type type,
                         weir_column *column) {
    static const char *const time_types[] = {"NoTimestampType", "CreateTime", "LogAppendTime"};
    rd_kafka_timestamp_type_t time_type;
    int64_t time_ms = rd_kafka_message_timestamp(message, &time_type);
    switch (kind) {
    case TOPIC: weir_column_append_value(column, weir_bytes_of(rd_kafka_topic_name(message->rkt))); return true;
    case PARTITION: weir_column_append_int(column, message->partition); return true;
    case OFFSET: weir_column_append_int(column, message->offset); return true;
    case TIMESTAMP_TYPE: weir_column_append_value(column, weir_bytes_of(time_types[time_type])); return true;
    case HEADERS:
    case HEADER_LIST: return add_headers(d, message, kind == HEADER_LIST, column);
    case LEADER_EPOCH: return add_null(d, type, column);
    default:
        if (time_ms == -1) return add_null(d, type, column);
        if (!weir_timestamp_is_valid((weir_timestamp){time_ms / 1000, 0}))
            return format_fail(&d->layout.value, "%" PRId64 " ms lies outside the years 0 to 9999", time_ms);
        weir_column_append_timestamp(column, format_instant(time_ms, type, d->context->zone));
        return true;
    }
}

/* Fills the columns that the value has left short. */
static bool complete_rows(kafka_decoder *d, const rd_kafka_message_t *message, weir_batch *rows) {
    kafka_layout *l = &d->layout;
    uint32_t count = weir_batch_rows(rows);
    for (uint32_t i = 0; i < l->key.fields.count; i++) {
        if (l->key_columns[i] == FORMAT_UNWANTED) continue;
        const weir_field *field = &rows->schema.fields[l->key_columns[i]];
        for (weir_column *column = &rows->columns[l->key_columns[i]]; column->length < count;)
            if (weir_batch_rows(&d->key))
                weir_column_append_value(column, weir_column_value(&d->key.columns[i], 0));
            else if (!add_null(d, field->type, column))
                return format_blame(&l->value, field->name);
    }
    for (uint32_t i = 0; i < d->metadata_count; i++) {
        const weir_field *field = &rows->schema.fields[d->metadata[i].column];
        for (weir_column *column = &rows->columns[d->metadata[i].column]; column->length < count;)
            if (!add_metadata(d, message, d->metadata[i].kind, field->type, column))
                return format_blame(&l->value, field->name);
    }
    return true;
}

static weir_status refuse(format_codec *c, const char *part, const rd_kafka_message_t *message, weir_error *err) {
    char place[KAFKA_MAX_TOPIC_BYTES + 100];
    snprintf(place, sizeof place, "the %s at offset %" PRId64 " in partition %d of topic '%s'", part, message->offset,
             message->partition, rd_kafka_topic_name(message->rkt));
    return format_refuse(c, place, err);
}

static bool read_key(kafka_decoder *d, const rd_kafka_message_t *message) {
    format_codec *c = &d->layout.key;
    weir_batch_truncate(&d->key, 0);
    if (message->key && !format_decode(c, (weir_bytes){message->key, message->key_len}, &d->key)) return false;
    if (!d->upserts || weir_batch_rows(&d->key)) return true;
    c->remedy = "A topic for 'upsert-kafka' needs a key in each message.";
    return format_fail(c, "it is missing");
}

static weir_status finish(kafka_decoder *d, const rd_kafka_message_t *message, weir_batch *rows, uint32_t first,
                          weir_error *err) {
    if (complete_rows(d, message, rows)) return WEIR_OK;
    weir_batch_truncate(rows, first);
    d->layout.value.remedy = "Correct the column's declaration, or remove the column.";
    return refuse(&d->layout.value, "message", message, err);
}

/* After read_key. The engine fills in the old values. */
static weir_status add_delete(kafka_decoder *d, const rd_kafka_message_t *message, weir_batch *rows, weir_error *err) {
    uint32_t first = weir_batch_rows(rows);
    weir_batch_end_row(rows, WEIR_DELETE);
    WEIR_TRY(finish(d, message, rows, first, err));
    for (weir_column *column = rows->columns; column < rows->columns + rows->schema.count; column++)
        if (column->length < weir_batch_rows(rows)) weir_column_append_null(column);
    return WEIR_OK;
}

weir_status kafka_decode(kafka_decoder *d, const rd_kafka_message_t *message, weir_batch *rows, weir_error *err) {
    kafka_layout *l = &d->layout;
    if (!message->payload && !d->upserts) return WEIR_OK;
    if ((!message->payload || !l->value_has_key) && !read_key(d, message)) {
        WEIR_TRY(refuse(&l->key, "key", message, err));
        /* As in Flink, a row outlives a key whose errors are ignored. */
        if (d->upserts || !l->key.ignores_errors) return WEIR_OK;
    }
    if (!message->payload) return add_delete(d, message, rows, err);
    uint32_t first = weir_batch_rows(rows);
    if (!format_decode(&l->value, (weir_bytes){message->payload, message->len}, rows)) {
        WEIR_TRY(refuse(&l->value, "message", message, err));
        /* A row that went to the dead-letter file retracts its earlier version. */
        bool retracts = d->upserts && !l->value.ignores_errors && read_key(d, message);
        return retracts ? add_delete(d, message, rows, err) : WEIR_OK;
    }
    for (uint32_t row = first; d->upserts && row < weir_batch_rows(rows); row++)
        rows->kinds.data[row] = WEIR_UPDATE_AFTER;
    return finish(d, message, rows, first, err);
}
