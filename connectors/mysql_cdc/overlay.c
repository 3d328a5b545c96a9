#include "connectors/mysql_cdc/overlay.h"

#include "connectors/mysql_cdc/stream.h"

enum { MAX_BYTES = 16 << 20 };

static weir_status begin_table(void *self, const cdc_entry *entry, const mysql_binding **binding, weir_error *err) {
    (void)entry, (void)err;
    *binding = ((cdc_overlay *)self)->binding;
    return WEIR_OK;
}

static void add_row(cdc_overlay *overlay, const mysql_value *row, bool stays) {
    struct cdc_overlay_row added = {mysql_key_of(overlay->binding->table, row, &overlay->memory), NULL, overlay->count};
    if (stays) added.row = mysql_binding_keep(overlay->binding, row, &overlay->memory, &overlay->bytes);
    overlay->bytes += sizeof added + overlay->binding->table->key_count * sizeof *added.key;
    *ARENA_PUSH(&overlay->memory, overlay->rows, overlay->count) = added;
}

static weir_status add_change(void *self, const binlog_change *change, weir_error *err) {
    (void)err;
    if (change->rows.before) add_row(self, change->rows.before, false);
    if (change->rows.after) add_row(self, change->rows.after, true);
    return WEIR_OK;
}

static weir_status read_changes(cdc_overlay *overlay, cdc_output *output, const cdc_window *window, bool *usable,
                                weir_error *err) {
    binlog_mark mark = binlog_mark_at(window->low, window->low->done);
    cdc_roster roster = {.folds_case = window->entry->table.folds_case};
    cdc_roster_put(&roster, &window->entry->table, CDC_CAPTURED);
    binlog_stream stream;
    binlog_stream_init(&stream, output->context, &output->scope, &mark, &roster);
    stream.follower.history.surveys = true;
    weir_status status = WEIR_OK;
    *usable = mark.restart.offset <= UINT32_MAX;
    for (size_t bytes = 0; status == WEIR_OK && *usable && binlog_is_before(mark.done, window->high);) {
        status = binlog_stream_step(&stream, (binlog_listener){begin_table, add_change, overlay}, &bytes, err);
        *usable = overlay->bytes <= MAX_BYTES && !stream.follower.history.disturbed;
    }
    binlog_stream_close(&stream);
    cdc_roster_free(&roster);
    binlog_mark_free(&mark);
    return status;
}

static weir_status keep_in_range(cdc_overlay *overlay, cdc_output *output, const cdc_window *window, weir_error *err) {
    const mysql_value *bounds[2];
    uint32_t bound_count = 0;
    if (window->range.start) bounds[bound_count++] = window->range.start;
    if (window->range.end) bounds[bound_count++] = window->range.end;
    mysql_key_search *searches = arena_alloc(&overlay->memory, overlay->count, sizeof *searches);
    for (size_t i = 0; i < overlay->count; i++) searches[i].key = overlay->rows[i].key;
    WEIR_TRY(mysql_key_locate(&output->client, window->planned, bounds, bound_count, searches, overlay->count, err));
    size_t kept = 0;
    for (size_t i = 0; i < overlay->count; i++)
        if (searches[i].place == (window->range.start != NULL)) overlay->rows[kept++] = overlay->rows[i];
    overlay->count = kept;
    return WEIR_OK;
}

/* b is a key, or else a whole row. */
static int compare_keys(const mysql_table *table, const mysql_value *a, const mysql_value *b, bool b_is_row) {
    int order = 0;
    for (uint32_t i = 0; i < table->key_count && !order; i++) {
        uint32_t column = table->key[i].column;
        order = mysql_value_compare(&table->columns[column], &a[i], &b[b_is_row ? column : i]);
    }
    return order;
}

static int compare_rows(const void *first, const void *second, void *table) {
    const struct cdc_overlay_row *a = first, *b = second;
    int order = compare_keys(table, a->key, b->key, false);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static void keep_last_of_each_key(cdc_overlay *overlay) {
    const mysql_table *table = overlay->binding->table;
    qsort_r(overlay->rows, overlay->count, sizeof *overlay->rows, compare_rows, (void *)table);
    size_t kept = 0;
    for (size_t i = 0; i < overlay->count; i++)
        if (i + 1 == overlay->count || compare_keys(table, overlay->rows[i].key, overlay->rows[i + 1].key, false))
            overlay->rows[kept++] = overlay->rows[i];
    overlay->count = kept;
}

weir_status cdc_overlay_read(cdc_overlay *overlay, cdc_output *output, const cdc_window *window, bool *usable,
                             weir_error *err) {
    mysql_binding *binding;
    WEIR_TRY(cdc_output_bind(output, window->entry, &binding, err));
    overlay->binding = binding;
    WEIR_TRY(read_changes(overlay, output, window, usable, err));
    if (!*usable || !overlay->count) return WEIR_OK;
    WEIR_TRY(keep_in_range(overlay, output, window, err));
    /* Without a key, there is no telling which of the changes the view has. */
    *usable = !overlay->count || mysql_table_key_is_unique(window->planned);
    if (*usable) keep_last_of_each_key(overlay);
    return WEIR_OK;
}

bool cdc_overlay_hides(const cdc_overlay *overlay, const mysql_value *row) {
    for (size_t low = 0, high = overlay->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = compare_keys(overlay->binding->table, overlay->rows[middle].key, row, true);
        if (!order) return true;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

void cdc_overlay_free(cdc_overlay *overlay) {
    arena_release(&overlay->memory);
    *overlay = (cdc_overlay){0};
}
