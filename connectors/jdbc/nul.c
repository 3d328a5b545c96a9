#include "connectors/jdbc/nul.h"

static bool needs_replacing(const write_conversion *conversion, const weir_column *column) {
    return weir_type_is_text(conversion->from) && !conversion->is_key && !conversion->to.takes_nul &&
           conversion->to.kind != STORED_BYTES && memchr(column->values, 0, weir_column_values_size(column));
}

static void replace_in(const weir_column *from, const char *replacement, weir_column *to) {
    weir_buffer text = {0};
    for (uint32_t row = 0; row < from->length; row++) {
        weir_bytes value = weir_column_bytes(from, row);
        text.size = 0;
        for (size_t i = 0; i < value.size; i++)
            weir_buffer_append(&text, value.data[i] ? (const char *)&value.data[i] : replacement,
                               value.data[i] ? 1 : strlen(replacement));
        if (weir_column_is_null(from, row))
            weir_column_append_null(to);
        else if (text.size > WEIR_MAX_VALUE_BYTES)
            weir_column_gather(to, from, &row, 1); /* to be refused */
        else
            weir_column_append_bytes(to, text.data, text.size);
    }
    weir_buffer_free(&text);
}

const weir_batch *jdbc_replace_nuls(const jdbc_session *session, const weir_batch *rows, weir_batch *scratch) {
    const char *replacement = weir_option_text(&session->shared.context->table->options, "sink.nul-replacement");
    const weir_batch *result = rows;
    for (uint32_t i = 0; replacement && i < rows->schema.count; i++) {
        if (!needs_replacing(&session->conversions[i], &rows->columns[i])) continue;
        if (result == rows) {
            weir_batch_truncate(scratch, 0);
            weir_batch_gather(scratch, rows, NULL, weir_batch_rows(rows));
            result = scratch;
        }
        weir_column_truncate(&scratch->columns[i], 0);
        replace_in(&rows->columns[i], replacement, &scratch->columns[i]);
    }
    return result;
}
