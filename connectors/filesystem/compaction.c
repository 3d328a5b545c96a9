/* Joins files without decoding them. The joined file gets its name only when it is whole, and keeps it until its parts
 * are gone. So after a crash either it is there, or all its parts are, or it has been committed. */
#include "connectors/filesystem/parquet_file.h"
#include "connectors/filesystem/sink.h"

typedef struct {
    file_table *t;
    const char *staging;
    file_draft draft;
    weir_buffer bytes;
    parquet_merger merger;
} joiner;

static const char *location_of(const joiner *j, const staged_file *file) {
    return arena_format(&j->t->memory, "%s/%s", j->staging, file->name);
}

static weir_status append_part(joiner *j, const staged_file *file, weir_error *err) {
    parquet_file part = {&j->t->fs, location_of(j, file)};
    uint64_t offset = 0, end = file->size;
    file_facts facts;
    WEIR_TRY(fs_stat(part.fs, part.location, &facts, err));
    if (facts.size != file->size) return files_fail_lost(j->t, part.location, err);
    parquet_input input = parquet_file_input(&part, file->size);
    if (!j->t->format) WEIR_TRY(parquet_merge_file(&j->merger, &input, &offset, &end, err));
    for (; offset < end; offset += j->bytes.size) {
        j->bytes.size = 0;
        WEIR_TRY(fs_read(part.fs, part.location, offset, WEIR_MIN(fs_read_bytes(part.location), end - offset),
                         &j->bytes, err));
        if (!j->bytes.size) return files_fail_lost(j->t, part.location, err);
        WEIR_TRY(fs_append(part.fs, &j->draft, weir_buffer_view(&j->bytes), err));
    }
    return WEIR_OK;
}

static weir_status write_joined(joiner *j, const staged_file *files, uint32_t count, const char *joined,
                                weir_error *err) {
    file_system *fs = &j->t->fs;
    j->draft.location = weir_format("%s/.%u-draft", j->staging, j->t->context->attempt);
    for (uint32_t i = 0; i < count; i++) WEIR_TRY(append_part(j, &files[i], err));
    j->bytes.size = 0;
    if (!j->t->format) parquet_merge_end(&j->merger, &j->bytes);
    WEIR_TRY(fs_finish(fs, &j->draft, weir_buffer_value(&j->bytes), err));
    bool was_there;
    WEIR_TRY(fs_rename(fs, j->draft.location, joined, &was_there, err));
    return was_there ? fs_sync_folder(fs, j->staging, err)
                     : weir_fail(err, WEIR_UNAVAILABLE, "a later attempt has taken over");
}

weir_status files_join(file_table *t, const staged_file *files, uint32_t count, const char **out, weir_error *err) {
    joiner j = {.t = t, .staging = files_staging(t)};
    *out = arena_format(&t->memory, "%s.joined", location_of(&j, files));
    file_facts first, joined;
    WEIR_TRY(fs_stat(&t->fs, location_of(&j, files), &first, err));
    WEIR_TRY(fs_stat(&t->fs, *out, &joined, err));
    if (!first.kind && !joined.kind) return WEIR_OK;
    weir_status status = joined.kind ? WEIR_OK : write_joined(&j, files, count, *out, err);
    fs_free_draft(&t->fs, &j.draft);
    weir_buffer_free(&j.bytes);
    weir_buffer_free(&j.merger.footer);
    weir_buffer_free(&j.merger.tally.groups);
    WEIR_TRY(status);
    for (uint32_t i = 0; i < count; i++) WEIR_TRY(fs_delete(&t->fs, location_of(&j, &files[i]), err));
    return fs_sync_folder(&t->fs, j.staging, err);
}
