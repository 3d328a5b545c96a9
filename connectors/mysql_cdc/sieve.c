#include "connectors/mysql_cdc/sieve.h"

enum { MAX_QUEUE_BYTES = 1 << 20 };

void cdc_sieve_init(cdc_sieve *sieve, cdc_output *output, const cdc_work *split) {
    *sieve = (cdc_sieve){.output = output, .split = split};
    sieve->bounds = weir_alloc(split->chunk_count, sizeof *sieve->bounds);
    for (uint32_t i = 0; i < split->chunk_count && split->chunks[i].end; i++)
        sieve->bounds[sieve->bound_count++] = split->chunks[i].end;
}

static void empty_queue(cdc_sieve *sieve) {
    arena_release(&sieve->memory);
    sieve->changes = NULL;
    sieve->searches = NULL;
    sieve->change_count = sieve->search_count = sieve->bytes = 0;
}

void cdc_sieve_free(cdc_sieve *sieve) {
    empty_queue(sieve);
    free(sieve->bounds);
    *sieve = (cdc_sieve){0};
}

static const mysql_value *keep_row(cdc_sieve *sieve, const mysql_value *row) {
    if (!row) return NULL;
    const mysql_binding *binding = &sieve->output->binding;
    const mysql_table *table = binding->table;
    mysql_value *kept = arena_alloc(&sieve->memory, table->column_count, sizeof *kept);
    sieve->bytes += table->column_count * sizeof *kept;
    for (uint32_t i = 0; i < binding->needed.count; i++) {
        uint32_t column = binding->needed.columns[i];
        kept[column] = row[column];
        if (row[column].null || !mysql_kind_has_bytes(table->columns[column].kind)) continue;
        mysql_value_keep(&table->columns[column], &kept[column], &sieve->memory);
        sieve->bytes += row[column].bytes.size;
    }
    ARENA_PUSH(&sieve->memory, sieve->searches, sieve->search_count)->key = mysql_key_of(table, row, &sieve->memory);
    return kept;
}

static bool is_repairing(const cdc_sieve *sieve) {
    return sieve->split->kind == CDC_SPLIT_REPAIR;
}

weir_status cdc_sieve_add(void *self, const binlog_change *change, weir_error *err) {
    cdc_sieve *sieve = self;
    if (is_repairing(sieve) && !change->before) return WEIR_OK;
    binlog_change kept = {.before = keep_row(sieve, change->before), .position = change->position};
    if (!is_repairing(sieve)) kept.after = keep_row(sieve, change->after);
    *ARENA_PUSH(&sieve->memory, sieve->changes, sieve->change_count) = kept;
    return sieve->bytes >= MAX_QUEUE_BYTES ? cdc_sieve_flush(sieve, err) : WEIR_OK;
}

/* Takes the row's search, and gives the row if it counts. */
static const mysql_value *sift(const cdc_sieve *sieve, const mysql_value *row, binlog_position position,
                               size_t *next_search) {
    if (!row) return NULL;
    uint32_t place = sieve->searches[(*next_search)++].place;
    if (place >= sieve->split->chunk_count) return NULL;
    const cdc_chunk *chunk = &sieve->split->chunks[place];
    return (is_repairing(sieve) ? chunk->unread : binlog_is_before(chunk->position, position)) ? row : NULL;
}

weir_status cdc_sieve_flush(cdc_sieve *sieve, weir_error *err) {
    if (!sieve->change_count) return WEIR_OK;
    cdc_output *output = sieve->output;
    WEIR_TRY(mysql_key_locate(&output->client, output->binding.table, sieve->bounds, sieve->bound_count,
                              sieve->searches, sieve->search_count, err));
    for (size_t i = 0, next_search = 0; i < sieve->change_count; i++) {
        const binlog_change *change = &sieve->changes[i];
        const mysql_value *before = sift(sieve, change->before, change->position, &next_search);
        const mysql_value *after = sift(sieve, change->after, change->position, &next_search);
        if (!is_repairing(sieve))
            WEIR_TRY(cdc_output_change(output, before, after, err));
        else if (before)
            WEIR_TRY(cdc_output_repair(output, before, err));
    }
    empty_queue(sieve);
    return WEIR_OK;
}
