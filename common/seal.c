#include "common/seal.h"

#include <xxhash.h>

#include "common/pack.h"

void seal_make(weir_buffer *out, seal_kind kind, weir_bytes contents) {
    pack_text(out, kind.name);
    pack_uint(out, kind.format);
    pack_uint(out, XXH3_64bits(contents.data, contents.size));
}

seal_verdict seal_open(weir_bytes *file, seal_kind kind, const char *place, weir_error *err) {
    unpacker in = {.input = *file};
    bool right_kind = weir_bytes_equal(unpack_bytes(&in), weir_bytes_of(kind.name));
    uint32_t format = unpack_u32(&in);
    if (right_kind && format > kind.format) {
        weir_error_set(err, (weir_sql_pos){0}, "cannot read %s: a newer Weir wrote it, in format %u", place, format);
        weir_hint(err, "Use that release or a later one. It was left as it is.");
        return SEAL_NEWER;
    }
    uint64_t checksum = unpack_uint(&in);
    if (in.failed || !right_kind || !format ||
        checksum != XXH3_64bits(file->data + in.offset, file->size - in.offset)) {
        weir_error_set(err, (weir_sql_pos){0}, "cannot read %s: it is damaged%s", place,
                       right_kind ? "" : ", or of another kind");
        weir_hint(err, "Restore it from a backup, or remove the job's stored state to start anew.");
        return SEAL_DAMAGED;
    }
    *file = (weir_bytes){file->data + in.offset, file->size - in.offset};
    return SEAL_GOOD;
}
