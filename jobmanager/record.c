#include "jobmanager/record.h"

void record_encode(const job_record *record, weir_buffer *out) {
    const job_status *status = &record->status;
    pack_text(out, status->id.text);
    pack_text(out, status->name);
    pack_text(out, record->label);
    pack_uint(out, status->state);
    pack_uint(out, record->outcome);
    pack_uint(out, record->attempt);
    pack_uint(out, status->parallelism);
    pack_uint(out, status->restarts);
    pack_uint(out, status->checkpoints_completed);
    pack_uint(out, status->checkpoints_failed);
    pack_uint(out, status->last_checkpoint);
    pack_int(out, status->last_checkpoint_ms);
    pack_int(out, status->submitted_ms);
    pack_int(out, status->ended_ms);
    pack_error(out, &status->failure);
    pack_uint(out, record->hook_count);
    for (uint32_t i = 0; i < record->hook_count; i++) {
        pack_text(out, record->hooks[i].operator_id);
        pack_uint(out, record->hooks[i].kind);
    }
    pack_bytes(out, weir_buffer_view(&record->graph));
}

bool record_decode(weir_bytes encoded, job_record *record) {
    *record = (job_record){.status = {.admitted = true, .progress = -1, .metrics = {.lag_ms = -1}}};
    unpacker in = {.input = encoded};
    job_status *status = &record->status;
    status->id = unpack_id(&in);
    unpack_text_into(&in, status->name, sizeof status->name);
    record->label = unpack_text(&in, &record->memory);
    status->state = unpack_below(&in, JOB_STATES);
    record->outcome = unpack_below(&in, JOB_STATES);
    record->attempt = unpack_u32(&in);
    status->parallelism = unpack_u32(&in);
    status->restarts = unpack_u32(&in);
    status->checkpoints_completed = unpack_uint(&in);
    status->checkpoints_failed = unpack_uint(&in);
    status->last_checkpoint = unpack_uint(&in);
    status->last_checkpoint_ms = unpack_int(&in);
    status->submitted_ms = unpack_int(&in);
    status->ended_ms = unpack_int(&in);
    unpack_error(&in, &status->failure);
    for (uint32_t count = unpack_count(&in); count > 0 && !in.failed; count--) {
        hook_note *note = ARENA_PUSH(&record->memory, record->hooks, record->hook_count);
        note->operator_id = unpack_text(&in, &record->memory);
        note->kind = unpack_below(&in, HOOK_KINDS);
    }
    weir_bytes graph = unpack_bytes(&in);
    weir_buffer_append(&record->graph, graph.data, graph.size);
    return unpack_done(&in);
}

void record_free(job_record *record) {
    arena_release(&record->memory);
    weir_buffer_free(&record->graph);
    *record = (job_record){0};
}

bool record_has_hook(const job_record *record, const char *operator_id, hook_kind kind) {
    for (uint32_t i = 0; i < record->hook_count; i++)
        if (record->hooks[i].kind == kind && strcmp(record->hooks[i].operator_id, operator_id) == 0) return true;
    return false;
}

void record_note_hook(job_record *record, const char *operator_id, hook_kind kind) {
    const char *copy = arena_strdup(&record->memory, operator_id);
    *ARENA_PUSH(&record->memory, record->hooks, record->hook_count) = (hook_note){copy, kind};
}

void record_reopen(job_record *record) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < record->hook_count; i++)
        if (record->hooks[i].kind != HOOK_ABORT) record->hooks[kept++] = record->hooks[i];
    record->hook_count = kept;
    record->status.state = record->outcome = JOB_RUNNING;
    record->status.ended_ms = 0;
    record->status.failure = (weir_error){0};
}

void record_start_over(job_record *record) {
    record->hook_count = 0;
    record->status.last_checkpoint = 0;
}
