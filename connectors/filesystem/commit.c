/* The sink's hooks, which make staged files visible. */
#include <inttypes.h>
#include <xxhash.h>

#include "connectors/filesystem/partition.h"
#include "connectors/filesystem/sink.h"

const char *files_operator_tag(file_table *t) {
    const char *id = t->context->operator_id;
    return arena_format(&t->memory, "%08" PRIx32, (uint32_t)XXH3_64bits(id, strlen(id)));
}

const char *files_staging(file_table *t) {
    return arena_format(&t->memory, "%s" FILES_OWN_FOLDER "/%s-%s", t->location, t->context->job_id,
                        files_operator_tag(t));
}

weir_status files_prepare_partition(file_table *t, const char *partition, file_partition *out, weir_error *err) {
    *out = (file_partition){*partition ? partition_split(t, &t->memory, partition) : NULL,
                            arena_format(&t->memory, "%s%s", t->location, partition)};
    for (uint32_t i = 0; i < t->table->partition_key.count; i++) {
        if (out->values && out->values[i]) continue;
        weir_error_set(err, (weir_sql_pos){0}, "cannot commit to table \"%s\": its PARTITIONED BY has changed",
                       t->table->name);
        weir_hint(err, "Resume the job with the table as it was.");
        return WEIR_INVALID;
    }
    if (t->registry) WEIR_TRY(t->registry->prepare(t, out, err));
    WEIR_TRY(fs_check(&t->fs, out->location, err));
    return fs_make_folder(&t->fs, out->location, err);
}

weir_status files_fail_lost(const file_table *t, const char *location, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "cannot commit to table \"%s\": the staged file %.600s is gone",
                   t->table->name, location);
    weir_hint(err, "Leave the table's folder, and _weir in it, in place while a job may go on. Start this one anew.");
    return WEIR_INVALID;
}

typedef struct {
    file_table *t;
    const char *staging;
    bool is_repeat; /* a staged file that is gone has been committed, and others may have moved it on since */
    staged_file *files;
    uint32_t count;
    int64_t watermark_ms;
} commit;

static int by_partition(const void *a, const void *b) {
    const staged_file *x = a, *y = b;
    int order = strcmp(x->partition, y->partition);
    if (!order) order = (x->checkpoint > y->checkpoint) - (x->checkpoint < y->checkpoint);
    return order ? order : strcmp(x->name, y->name);
}

static weir_status unpack(commit *c, const weir_committable *committables, uint32_t count, weir_error *err) {
    arena *memory = &c->t->memory;
    weir_watermark watermark = WEIR_NO_WATERMARK;
    uint64_t latest = 0;
    for (uint32_t i = 0; i < count; i++) latest = WEIR_MAX(latest, committables[i].checkpoint);
    for (uint32_t i = 0; i < count; i++) {
        unpacker in = {.input = committables[i].data};
        in.failed |= unpack_uint(&in) != COMMITTABLE_FORMAT;
        staged_file file = {.checkpoint = committables[i].checkpoint, .joined_bytes = unpack_uint(&in)};
        weir_watermark own = {.ms = unpack_int(&in)};
        own.idle = unpack_bool(&in);
        if (file.checkpoint == latest) watermark = weir_watermark_merge(watermark, own);
        while (!in.failed && !unpack_done(&in)) {
            file.partition = unpack_text(&in, memory);
            file.name = unpack_text(&in, memory);
            file.size = unpack_uint(&in);
            in.failed |= !strchr(file.name, '-');
            *ARENA_PUSH(memory, c->files, c->count) = file;
        }
        if (in.failed)
            return weir_fail(err, WEIR_INVALID, "cannot read the stored list of the files of table \"%s\"",
                             c->t->table->name);
    }
    if (c->count) qsort(c->files, c->count, sizeof *c->files, by_partition);
    c->watermark_ms = watermark.ms;
    return WEIR_OK;
}

static weir_status publish(commit *c, const staged_file *files, uint32_t count, const char *folder, weir_error *err) {
    file_table *t = c->t;
    const char *from = arena_format(&t->memory, "%s/%s", c->staging, files->name),
               *to = arena_format(&t->memory, "%s/%s", folder, strchr(files->name, '-') + 1);
    if (count > 1) WEIR_TRY(files_join(t, files, count, &from, err));
    bool was_there;
    file_facts target;
    WEIR_TRY(fs_rename(&t->fs, from, to, &was_there, err));
    if (was_there || c->is_repeat) return WEIR_OK;
    WEIR_TRY(fs_stat(&t->fs, to, &target, err));
    return target.kind ? WEIR_OK : files_fail_lost(t, from, err);
}

/* Which files are joined follows from the committables alone, so a repeat joins the same ones. */
static weir_status publish_partition(commit *c, const staged_file *files, const staged_file *end, file_partition *place,
                                     weir_error *err) {
    file_table *t = c->t;
    if (t->table->overwrite) {
        place->location = arena_format(&t->memory, "%s" OVERWRITE_NEW "%s", c->staging, files->partition);
        WEIR_TRY(fs_make_folder(&t->fs, place->location, err));
    } else {
        WEIR_TRY(files_prepare_partition(t, files->partition, place, err));
    }
    for (const staged_file *next; files < end; files = next) {
        uint64_t size = files->size;
        for (next = files + 1;
             next < end && next->checkpoint == files->checkpoint && (size += next->size) <= files->joined_bytes;)
            next++;
        WEIR_TRY(publish(c, files, (uint32_t)(next - files), place->location, err));
    }
    return fs_sync_folder(&t->fs, place->location, err);
}

static weir_status commit_files(commit *c, const weir_committable *committables, uint32_t count, weir_error *err) {
    file_table *t = c->t;
    WEIR_TRY(unpack(c, committables, count, err));
    const char **partitions = arena_alloc(&t->memory, c->count, sizeof *partitions);
    file_partition *places = arena_alloc(&t->memory, c->count, sizeof *places);
    uint32_t partition_count = 0;
    for (uint32_t first = 0, end = 0; first < c->count; first = end) {
        while (end < c->count && strcmp(c->files[end].partition, c->files[first].partition) == 0) end++;
        partitions[partition_count] = c->files[first].partition;
        WEIR_TRY(publish_partition(c, c->files + first, c->files + end, &places[partition_count++], err));
    }
    return t->table->overwrite ? WEIR_OK : policy_advance(t, partitions, places, partition_count, c->watermark_ms, err);
}

/* A later attempt's files stay, in case this JobManager has been replaced without knowing it. */
static weir_status discard_older(commit *c, weir_error *err) {
    file_table *t = c->t;
    file_listing listing;
    WEIR_TRY(fs_list(&t->fs, c->staging, &t->memory, &listing, err));
    for (uint32_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (*name == '.' && strtoul(name + 1, NULL, 10) < t->context->attempt)
            WEIR_TRY(fs_delete(&t->fs, arena_format(&t->memory, "%s/%s", c->staging, name), err));
    }
    return WEIR_OK;
}

static weir_status recover(commit *c, const weir_committable *committables, uint32_t count, weir_error *err) {
    file_table *t = c->t;
    file_facts staging;
    WEIR_TRY(fs_stat(&t->fs, c->staging, &staging, err));
    c->is_repeat = staging.kind == FILE_FOLDER;
    if (!c->is_repeat && t->table->overwrite) return files_fail_lost(t, c->staging, err);
    WEIR_TRY(commit_files(c, committables, count, err));
    WEIR_TRY(discard_older(c, err));
    return fs_make_folder(&t->fs, c->staging, err);
}

static weir_status with_table(const weir_context *context,
                              weir_status (*call)(commit *, const weir_committable *, uint32_t, weir_error *),
                              const weir_committable *committables, uint32_t count, weir_error *err) {
    file_table t;
    weir_status status = file_table_open(context, &t, err);
    if (status == WEIR_OK) status = call(&(commit){.t = &t, .staging = files_staging(&t)}, committables, count, err);
    file_table_close(&t);
    return status;
}

weir_status files_recover(const weir_context *context, const weir_committable *committables, uint32_t count,
                          weir_error *err) {
    return with_table(context, recover, committables, count, err);
}

weir_status files_commit(const weir_context *context, const weir_committable *committables, uint32_t count,
                         weir_error *err) {
    return count || policy_has_delay(context->table) ? with_table(context, commit_files, committables, count, err)
                                                     : WEIR_OK;
}

static weir_status check(file_table *t, weir_error *err) {
    format_codec codec;
    weir_status status = file_table_open_codec(t, true, &codec, err);
    format_close(&codec);
    WEIR_TRY(status);
    file_facts facts;
    WEIR_TRY(fs_stat(&t->fs, t->location, &facts, err));
    if (t->header_lines) {
        weir_error_set(err, (weir_sql_pos){0},
                       "cannot write table \"%s\": its readers skip the first lines of each file", t->table->name);
        weir_hint(err, "Write to a table without 'skip.header.line.count'.");
    } else if (facts.kind && facts.kind != FILE_FOLDER) {
        weir_error_set(err, (weir_sql_pos){0}, "cannot write table \"%s\": %.600s is a file", t->table->name,
                       t->location);
        weir_hint(err, "Give the path of a folder.");
    } else {
        return WEIR_OK;
    }
    return WEIR_INVALID;
}

weir_status files_check_sink(const weir_context *context, weir_sink_traits *traits, weir_error *err) {
    (void)traits;
    return file_table_use(context, check, err);
}

/* In one step, since what a part of it holds would mislead a repeated hook. */
static weir_status remove_staging(file_table *t, weir_error *err) {
    const char *staging = files_staging(t), *removed = arena_format(&t->memory, "%s-removed", staging);
    WEIR_TRY(fs_delete(&t->fs, removed, err));
    WEIR_TRY(fs_rename(&t->fs, staging, removed, &(bool){false}, err));
    WEIR_TRY(fs_delete(&t->fs, removed, err));
    fs_prune(&t->fs, arena_format(&t->memory, "%s" FILES_OWN_FOLDER, t->location));
    return WEIR_OK;
}

static weir_status discard(file_table *t, weir_error *err) {
    if (t->table->overwrite) WEIR_TRY(overwrite_undo(t, err));
    return remove_staging(t, err);
}

static weir_status initialize(file_table *t, weir_error *err) {
    if (t->table->overwrite) WEIR_TRY(discard(t, err));
    /* Another job that ends just now may remove the parent. */
    if (fs_make_folder(&t->fs, files_staging(t), err) != WEIR_OK)
        WEIR_TRY(fs_make_folder(&t->fs, files_staging(t), err));
    return t->context->checkpoint ? policy_adopt(t, err) : WEIR_OK;
}

static weir_status finalize(file_table *t, weir_error *err) {
    file_facts staging;
    WEIR_TRY(fs_stat(&t->fs, files_staging(t), &staging, err));
    if (t->table->overwrite && !staging.kind && !t->context->repeated) return files_fail_lost(t, files_staging(t), err);
    if (staging.kind) WEIR_TRY(t->table->overwrite ? overwrite_swap(t, err) : policy_commit_all(t, err));
    return remove_staging(t, err);
}

weir_status files_initialize(const weir_context *context, weir_error *err) {
    return file_table_use(context, initialize, err);
}

weir_status files_finalize(const weir_context *context, weir_error *err) {
    return file_table_use(context, finalize, err);
}

/* A job that can be resumed needs the files of its last checkpoint. */
weir_status files_abort(const weir_context *context, weir_error *err) {
    return context->durable && !context->table->overwrite ? WEIR_OK : file_table_use(context, discard, err);
}
