/* Finds a table's files. */
#include <strings.h>

#include "connectors/filesystem/partition.h"
#include "connectors/filesystem/source.h"
#include "connectors/shared/pattern.h"

#define PATTERN "source.path.regex-pattern"
#define MAX_DEPTH 32

typedef struct {
    file_table *t;
    arena *memory;
    name_pattern *pattern;
    const char *partition;
    file_split *files;
    uint32_t count;
} lister;

const char *files_bare_path(const char *location) {
    if (*location == '/') return location;
    const char *path = strchr(location, ':') + 1;
    return strncmp(path, "//", 2) == 0 ? strchrnul(path + 2, '/') : path;
}

static weir_status fail(const lister *l, const char *location, const char *cause, const char *hint, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "cannot read %.600s for table \"%s\": %s", location, l->t->table->name,
                   cause);
    weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}

/* Flink and Hive unpack these by their names. */
static bool is_compressed(const char *name) {
    static const char *const endings[] = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".deflate", ".snappy", ".lz4", ".lzo"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < WEIR_COUNT(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0) return true;
    return false;
}

static weir_status add_file(lister *l, const char *location, const file_facts *facts, weir_error *err) {
    if (!pattern_matches(l->pattern, weir_bytes_of(files_bare_path(location)))) return WEIR_OK;
    if (facts->kind != FILE_PLAIN) return fail(l, location, "it is no plain file", "Move it away.", err);
    if (l->t->format && is_compressed(location))
        return fail(l, location, "compressed files are not supported", "Unpack it first.", err);
    *ARENA_PUSH(l->memory, l->files, l->count) =
        (file_split){.path = location + (l->t->registry ? 0 : strlen(l->t->location)),
                     .partition = l->partition,
                     .end = UINT64_MAX,
                     .size = facts->size};
    return WEIR_OK;
}

static bool is_hidden(const lister *l, const file_facts *entry) {
    if (*entry->name != '.' && *entry->name != '_') return false;
    const char **values = partition_split(l->t, l->memory, entry->name);
    for (uint32_t i = 0; entry->kind == FILE_FOLDER && i < l->t->table->partition_key.count; i++)
        if (values[i]) return false;
    return true;
}

static weir_status add_folder(lister *l, const char *folder, uint32_t depth, weir_error *err) {
    if (depth > MAX_DEPTH)
        return fail(l, folder, "it is more than 32 folders deep", "Look for a link that leads in a circle.", err);
    if (!l->t->registry && !file_partition_may_match(l->t, partition_split(l->t, l->memory, folder))) return WEIR_OK;
    file_listing listing;
    WEIR_TRY(fs_list(&l->t->fs, folder, l->memory, &listing, err));
    for (uint32_t i = 0; i < listing.count; i++) {
        const file_facts *entry = &listing.entries[i];
        if (is_hidden(l, entry)) continue;
        const char *location = arena_format(l->memory, "%s/%s", folder, entry->name);
        WEIR_TRY(entry->kind == FILE_FOLDER ? add_folder(l, location, depth + 1, err)
                                            : add_file(l, location, entry, err));
    }
    return WEIR_OK;
}

static weir_status add_registered(lister *l, weir_error *err) {
    file_table *t = l->t;
    if (!t->table->partition_key.count) return add_folder(l, t->location, 0, err);
    file_partition *partitions = NULL;
    uint32_t count = 0;
    WEIR_TRY(t->registry->list(t, &partitions, &count, err));
    for (uint32_t i = 0; i < count; i++) {
        l->partition = partition_join(t, l->memory, partitions[i].values);
        WEIR_TRY(fs_check(&t->fs, partitions[i].location, err));
        WEIR_TRY(add_folder(l, arena_strdup(l->memory, partitions[i].location), 0, err));
    }
    return WEIR_OK;
}

static weir_status add_path(lister *l, weir_error *err) {
    const char *location = arena_strdup(l->memory, l->t->location);
    file_facts facts;
    WEIR_TRY(pattern_compile(&l->t->table->options, PATTERN, &l->pattern, err));
    WEIR_TRY(fs_stat(&l->t->fs, location, &facts, err));
    if (!facts.kind)
        return fail(l, location, "No such file or directory", "Correct 'path', or put the files there on every host.",
                    err);
    return facts.kind == FILE_FOLDER ? add_folder(l, location, 0, err) : add_file(l, location, &facts, err);
}

weir_status files_list(file_table *t, arena *memory, file_split **out, uint32_t *count, weir_error *err) {
    lister l = {.t = t, .memory = memory, .partition = ""};
    weir_status status = t->registry ? add_registered(&l, err) : add_path(&l, err);
    if (l.pattern) pattern_free(l.pattern);
    *out = l.files;
    *count = l.count;
    return status;
}

static weir_status check(file_table *t, weir_error *err) {
    format_codec codec;
    weir_status status = file_table_open_codec(t, false, &codec, err);
    format_close(&codec);
    return status == WEIR_OK ? files_list(t, &t->memory, &(file_split *){NULL}, &(uint32_t){0}, err) : status;
}

weir_status files_check_source(const weir_context *context, weir_error *err) {
    return file_table_use(context, check, err);
}
