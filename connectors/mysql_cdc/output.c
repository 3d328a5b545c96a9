#include "connectors/mysql_cdc/output.h"

weir_status cdc_output_flush(cdc_output *output, weir_error *err) {
    if (!weir_batch_rows(&output->batch)) return WEIR_OK;
    weir_status status = output->host->emit(output->host, &output->batch, err);
    weir_batch_truncate(&output->batch, 0);
    return status;
}

static weir_status flush_if_full(cdc_output *output, weir_error *err) {
    return weir_batch_is_full(&output->batch) ? cdc_output_flush(output, err) : WEIR_OK;
}

weir_status cdc_output_row(cdc_output *output, const mysql_value *row, weir_row_kind kind, weir_error *err) {
    WEIR_TRY(mysql_binding_append(&output->binding, row, kind, &output->batch, err));
    return flush_if_full(output, err);
}

/* A row that does not convert was never emitted, so it needs no repair. It may well be the one that stopped the last
 * attempt, and has been corrected since. */
weir_status cdc_output_repair(cdc_output *output, const mysql_value *row, weir_error *err) {
    weir_error ignored;
    if (mysql_binding_append(&output->binding, row, WEIR_REPAIR, &output->batch, &ignored) != WEIR_OK) return WEIR_OK;
    return flush_if_full(output, err);
}

static bool differs(const mysql_table *table, uint32_t column, const mysql_value *before, const mysql_value *after) {
    if (before[column].null || after[column].null) return before[column].null != after[column].null;
    return mysql_value_compare(&table->columns[column], &before[column], &after[column]) != 0;
}

/* By bytes, not by collation: to a target, 'a' and 'A' may be two keys. */
static bool changes_key(const cdc_output *output, const mysql_value *before, const mysql_value *after) {
    const mysql_table *table = output->binding.table;
    weir_key declared = output->context->table->rows_key;
    for (uint32_t i = 0; i < table->key_count; i++)
        if (differs(table, table->key[i].column, before, after)) return true;
    for (uint32_t i = 0; i < declared.count; i++)
        if (differs(table, output->binding.sources[declared.columns[i]], before, after)) return true;
    return false;
}

weir_status cdc_output_change(cdc_output *output, const mysql_value *before, const mysql_value *after,
                              weir_error *err) {
    bool update = before && after && !changes_key(output, before, after);
    if (before && (!update || output->context->table->needs_before))
        WEIR_TRY(mysql_binding_append(&output->binding, before, update ? WEIR_UPDATE_BEFORE : WEIR_DELETE,
                                      &output->batch, err));
    return after ? cdc_output_row(output, after, update ? WEIR_UPDATE_AFTER : WEIR_INSERT, err)
                 : flush_if_full(output, err);
}
