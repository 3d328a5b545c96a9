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
    if (!mysql_binding_append(&output->binding, row, kind, &output->batch))
        return mysql_binding_refuse(&output->binding, row, kind, err);
    return flush_if_full(output, err);
}

/* A row that does not convert was never emitted, so it needs no repair. It may well be the one that stopped the last
 * attempt, and has been corrected since. */
weir_status cdc_output_repair(cdc_output *output, const mysql_value *row, weir_error *err) {
    return mysql_binding_append(&output->binding, row, WEIR_REPAIR, &output->batch) ? flush_if_full(output, err)
                                                                                    : WEIR_OK;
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

/* A row that is refused counts as absent, so an update to or from one is a delete or an insert. */
static weir_status output_update(cdc_output *output, const mysql_value *before, const mysql_value *after,
                                 weir_error *err) {
    mysql_binding *binding = &output->binding;
    uint32_t rows = weir_batch_rows(&output->batch);
    if (output->context->table->needs_before &&
        !mysql_binding_append(binding, before, WEIR_UPDATE_BEFORE, &output->batch)) {
        WEIR_TRY(mysql_binding_refuse(binding, before, WEIR_UPDATE_BEFORE, err));
        return cdc_output_row(output, after, WEIR_INSERT, err);
    }
    if (!mysql_binding_append(binding, after, WEIR_UPDATE_AFTER, &output->batch)) {
        WEIR_TRY(mysql_binding_refuse(binding, after, WEIR_UPDATE_AFTER, err));
        weir_batch_truncate(&output->batch, rows);
        mysql_binding_append(binding, before, WEIR_DELETE, &output->batch);
    }
    return flush_if_full(output, err);
}

weir_status cdc_output_change(cdc_output *output, const mysql_value *before, const mysql_value *after,
                              weir_error *err) {
    if (before && after && !changes_key(output, before, after)) return output_update(output, before, after, err);
    if (before && !mysql_binding_append(&output->binding, before, WEIR_DELETE, &output->batch))
        WEIR_TRY(mysql_binding_refuse(&output->binding, before, WEIR_DELETE, err));
    return after ? cdc_output_row(output, after, WEIR_INSERT, err) : flush_if_full(output, err);
}
