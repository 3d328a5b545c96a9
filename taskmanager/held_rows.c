#include "taskmanager/held_rows.h"

#include "common/batch_codec.h"
#include "common/chains.h"

#define STATE_FORMAT 1

void held_rows_save(const task_operator *op, const weir_batch *rows, uint64_t checkpoint, weir_buffer *snapshot) {
    uint32_t count = weir_batch_rows(rows), *members = weir_alloc(count, sizeof *members);
    uint64_t *hashes = weir_alloc(count, sizeof *hashes);
    weir_batch_hash(rows, op->node->table.rows_key, hashes);
    weir_batch part;
    weir_batch_init(&part, rows->schema);
    weir_buffer encoded = {0};
    for (uint32_t group = 0; group < GRAPH_KEY_GROUPS; group++) {
        uint32_t found = 0;
        for (uint32_t row = 0; row < count; row++)
            if (chains_key_group(hashes[row]) == group) members[found++] = row;
        if (!found) continue;
        weir_batch_truncate(&part, 0);
        weir_batch_gather(&part, rows, members, found);
        encoded.size = 0;
        pack_uint(&encoded, STATE_FORMAT);
        pack_typed_batch(&encoded, &part);
        operator_save(op, snapshot, STATE_KEY_GROUP, group, checkpoint, weir_buffer_view(&encoded));
    }
    weir_buffer_free(&encoded);
    weir_batch_free(&part);
    free(hashes);
    free(members);
}

static weir_status restore_group(task_operator *op, weir_bytes state, weir_batch *rows, weir_error *err) {
    unpacker in = {.input = state};
    in.failed |= unpack_uint(&in) != STATE_FORMAT;
    unpack_typed_batch(&in, rows);
    if (unpack_done(&in)) return op->calls->process(op, rows, err);
    weir_error_set(err, (weir_sql_pos){0}, "cannot resume: rows that wait for table \"%s\" have other columns",
                   op->node->table.name);
    weir_hint(err, "Declare the table as it was until they are written, or start anew with another --state-dir.");
    return WEIR_INVALID;
}

weir_status held_rows_restore(task_operator *op, weir_bytes handles, weir_error *err) {
    weir_batch rows;
    weir_batch_init(&rows, op->node->schema);
    weir_status status = WEIR_OK;
    unpacker in = {.input = handles};
    for (state_handle handle; status == WEIR_OK && state_next_of(&in, op->node->id, STATE_KEY_GROUP, &handle);) {
        weir_batch_truncate(&rows, 0);
        status = restore_group(op, handle.data, &rows, err);
    }
    weir_batch_free(&rows);
    return status;
}
