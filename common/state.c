#include "common/state.h"

#define CHUNK_BYTES ((size_t)1 << 20)

void state_append(weir_buffer *out, const state_handle *handle) {
    pack_bytes(out, handle->operator_id);
    pack_uint(out, handle->kind);
    pack_uint(out, handle->index);
    pack_uint(out, handle->checkpoint);
    pack_bytes(out, handle->data);
}

bool state_next(unpacker *in, state_handle *handle) {
    if (in->offset == in->input.size) return false;
    handle->operator_id = unpack_bytes(in);
    handle->kind = unpack_below(in, STATE_KINDS);
    handle->index = unpack_u32(in);
    handle->checkpoint = unpack_uint(in);
    handle->data = unpack_bytes(in);
    return !in->failed;
}

bool state_next_of(unpacker *in, const char *operator_id, state_kind kind, state_handle *handle) {
    while (state_next(in, handle))
        if (handle->kind == kind && weir_bytes_equal(handle->operator_id, weir_bytes_of(operator_id))) return true;
    return false;
}

bool state_is_well_formed(weir_bytes handles) {
    unpacker in = {.input = handles};
    for (state_handle handle; state_next(&in, &handle);) continue;
    return unpack_done(&in);
}

bool state_has_committables(weir_bytes handles, uint64_t up_to) {
    unpacker in = {.input = handles};
    for (state_handle handle; state_next(&in, &handle);)
        if (handle.kind == STATE_COMMITTABLE && handle.checkpoint <= up_to) return true;
    return false;
}

void state_copy_without_committables(weir_buffer *out, weir_bytes handles) {
    unpacker in = {.input = handles};
    for (state_handle handle; state_next(&in, &handle);)
        if (handle.kind != STATE_COMMITTABLE) state_append(out, &handle);
}

void state_mark_overtaken(weir_buffer *handles) {
    state_append(handles, &(state_handle){.kind = STATE_OVERTAKEN});
}

bool state_is_overtaken(weir_bytes handles) {
    return state_next_of(&(unpacker){.input = handles}, "", STATE_OVERTAKEN, &(state_handle){0});
}

bool state_next_chunk(weir_bytes *rest, weir_bytes *chunk) {
    if (!rest->size) return false;
    *chunk = (weir_bytes){rest->data, WEIR_MIN(rest->size, CHUNK_BYTES)};
    *rest = (weir_bytes){rest->data + chunk->size, rest->size - chunk->size};
    return true;
}
