/* Partition commit: when a partition counts as whole, and what is done then.
 *
 * One that waits has a note, <table>/_weir/waiting-1/.<operator>-<job>-<hash>-<since>, which holds its path. Notes
 * outlive their job, so that one which starts from a savepoint finds them. */
#include <inttypes.h>
#include <strings.h>
#include <xxhash.h>

#include "common/date_pattern.h"
#include "common/names.h"
#include "connectors/filesystem/partition.h"
#include "connectors/filesystem/sink.h"

#define NOTES FILES_OWN_FOLDER "/waiting-1"
#define KIND FILE_COMMIT "policy.kind"
#define SUCCESS_NAME FILE_COMMIT "success-file.name"
#define ZONE FILE_COMMIT "watermark-time-zone"
#define FORMATTER FILE_TIME "timestamp-formatter"
#define OWNER_BYTES sizeof ".12345678-12345678"
#define MAX_PATH_BYTES 65536

typedef enum { POLICY_END, POLICY_METASTORE, POLICY_SUCCESS_FILE, POLICY_UNKNOWN } policy;

static policy next_policy(const char **list) {
    *list += strspn(*list, ", ");
    const char *name = *list;
    size_t size = strcspn(name, ", ");
    *list += size;
    if (size == strlen("metastore") && strncasecmp(name, "metastore", size) == 0) return POLICY_METASTORE;
    if (size == strlen("success-file") && strncasecmp(name, "success-file", size) == 0) return POLICY_SUCCESS_FILE;
    return size ? POLICY_UNKNOWN : POLICY_END;
}

static const char *policies_of(const weir_table *table, bool is_hive) {
    const char *list = weir_option_text(&table->options, KIND);
    return !table->partition_key.count ? "" : list ? list : is_hive ? "metastore" : "";
}

static bool goes_by_watermark(const weir_table *table) {
    return weir_option_is(&table->options, FILE_COMMIT "trigger", "partition-time");
}

bool policy_has_delay(const weir_table *table) {
    return table->partition_key.count && !table->overwrite &&
           (goes_by_watermark(table) || weir_option_int(&table->options, FILE_COMMIT "delay"));
}

static bool waits(const file_table *t) {
    return policy_has_delay(t->table) && *policies_of(t->table, t->registry);
}

static weir_status reject(const weir_table *table, const char *key, const char *fault, const char *hint,
                          weir_error *err) {
    weir_error_set(err, weir_option_pos(&table->options, key), "option '%s' %s", key, fault);
    weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}

static weir_status check_options(const weir_table *table, bool is_hive, weir_error *err) {
    const char *list = weir_option_text(&table->options, KIND), *name = weir_option_text(&table->options, SUCCESS_NAME),
               *formatter = weir_option_text(&table->options, FORMATTER);
    for (policy p; list && (p = next_policy(&list));)
        if (p == POLICY_UNKNOWN || (p == POLICY_METASTORE && !is_hive))
            return reject(table, KIND, "names a policy that this table cannot have",
                          "The policies are success-file and, for a Hive table, metastore.", err);
    static const char *const classes[] = {FILE_COMMIT "policy.class", FILE_TIME "class"};
    for (size_t i = 0; i < WEIR_COUNT(classes); i++)
        if (weir_option_given(&table->options, classes[i]))
            return reject(table, classes[i], "is not supported: Weir runs no Java", "Remove it.", err);
    if ((*name != '_' && *name != '.') || strchr(name, '/') || !name[strspn(name, ".")])
        return reject(table, SUCCESS_NAME, "must be the name of a hidden file",
                      "Start it with _, or readers take it for data.", err);
    if (formatter && date_pattern_fault((date_pattern){.text = weir_bytes_of(formatter)}))
        return reject(table, FORMATTER, "is no pattern that Weir knows", "Write one such as yyyyMMdd HH:mm:ss.", err);
    weir_status status = weir_zone_find(weir_option_text(&table->options, ZONE), &(const weir_zone *){NULL}, err);
    if (status != WEIR_OK) err->pos = weir_option_pos(&table->options, ZONE);
    return status;
}

weir_status file_table_plan_sink(const weir_context *context, bool is_hive, weir_sink_traits *traits, weir_error *err) {
    const weir_table *table = context->table;
    *traits = (weir_sink_traits){
        .mode = WEIR_SINK_APPEND,
        .overwrites = true,
        .fences = true,
        .needs_watermark = policy_has_delay(table) && goes_by_watermark(table) && *policies_of(table, is_hive),
        .for_updates = is_hive ? "A Hive table only grows. To keep each change as a row, read the source with 'format' "
                                 "= 'json', and declare the fields of its envelope as columns."
                               : "Files only grow. To keep the changes, write them with 'format' = 'debezium-json'."};
    return check_options(table, is_hive, err);
}

/* Of two keys that fit, as $h and $hour do, the longer. */
static const char *spell_time(const file_table *t, arena *memory, const char *const *values) {
    const char *pattern = weir_option_text(&t->table->options, FILE_TIME "timestamp-pattern");
    if (!pattern) return *values;
    weir_buffer text = {0};
    for (size_t size; *pattern; pattern += 1 + size) {
        const char *value = NULL;
        size = 0;
        for (uint32_t i = 0; *pattern == '$' && i < t->table->partition_key.count; i++) {
            const char *key = partition_field(t->table, i)->name;
            if (strlen(key) <= size || strncasecmp(pattern + 1, key, strlen(key)) != 0) continue;
            size = strlen(key);
            value = values[i];
        }
        weir_buffer_append(&text, value ? value : pattern, value ? strlen(value) : 1);
    }
    return arena_take(memory, &text);
}

static weir_status find_time(const file_table *t, arena *memory, const char *partition, int64_t *ms, weir_error *err) {
    const char **values = partition_split(t, memory, partition),
               *formatter = weir_option_text(&t->table->options, FORMATTER);
    char *text = arena_strdup(memory, *values ? spell_time(t, memory, values) : "");
    if (!formatter && strchr(text, 'T') == text + strlen("2024-03-15")) *strchr(text, 'T') = ' ';
    dated time = {0};
    const weir_zone *zone;
    WEIR_TRY(weir_zone_find(weir_option_text(&t->table->options, ZONE), &zone, err));
    /* A cast would take 20240315, or 7, for a year. */
    bool is_read =
        formatter
            ? date_pattern_parse((date_pattern){.text = weir_bytes_of(formatter)}, weir_bytes_of(text), &time)
            : strchr(text, '-') != strrchr(text, '-') && weir_timestamp_parse(weir_bytes_of(text), &time.wall_clock);
    if (is_read && weir_timestamp_is_valid(time.wall_clock)) {
        weir_timestamp instant = weir_zone_to_instant(zone, time.wall_clock);
        *ms = instant.seconds * 1000 + instant.nanos / 1000000;
        return WEIR_OK;
    }
    weir_error_set(err, (weir_sql_pos){0}, "'%.100s' is no time, so partition %.300s could never be committed", text,
                   partition + 1);
    weir_hint(err, "Set '" FILE_TIME "timestamp-pattern' and '" FORMATTER "' to fit the partitions.");
    return WEIR_INVALID;
}

weir_status policy_check_partition(file_table *t, arena *memory, const char *partition, weir_error *err) {
    return waits(t) && goes_by_watermark(t->table) ? find_time(t, memory, partition, &(int64_t){0}, err) : WEIR_OK;
}

weir_status policy_commit(file_table *t, const file_partition *partition, weir_error *err) {
    const char *list = policies_of(t->table, t->registry);
    for (policy p; (p = next_policy(&list));) {
        if (p == POLICY_METASTORE) {
            WEIR_TRY(t->registry->add(t, partition, err));
            continue;
        }
        WEIR_TRY(fs_write(
            &t->fs,
            arena_format(&t->memory, "%s/%s", partition->location, weir_option_text(&t->table->options, SUCCESS_NAME)),
            weir_bytes_of(""), err));
        WEIR_TRY(fs_sync_folder(&t->fs, partition->location, err));
    }
    return WEIR_OK;
}

static weir_status commit_by_path(file_table *t, const char *partition, weir_error *err) {
    file_partition place;
    WEIR_TRY(files_prepare_partition(t, partition, &place, err));
    return policy_commit(t, &place, err);
}

typedef struct {
    const char *folder, *owner; /* owner: how the names of this job's notes start */
    file_listing listing;
} notes;

static weir_status list_notes(file_table *t, notes *out, weir_error *err) {
    out->folder = arena_format(&t->memory, "%s" NOTES, t->location);
    out->owner = arena_format(&t->memory, ".%s-%.8s-", files_operator_tag(t), t->context->job_id);
    return fs_list(&t->fs, out->folder, &t->memory, &out->listing, err);
}

static weir_status add_notes(file_table *t, const char *const *partitions, uint32_t count, weir_error *err) {
    notes n;
    name_table noted = {0};
    WEIR_TRY(list_notes(t, &n, err));
    if (n.listing.is_absent) WEIR_TRY(fs_make_folder(&t->fs, n.folder, err));
    for (uint32_t i = 0; i < n.listing.count; i++) {
        const char *name = n.listing.entries[i].name, *since = strrchr(name, '-');
        if (since) *names_put(&t->memory, &noted, arena_copy(&t->memory, name, (size_t)(since - name))) = t;
    }
    const char *draft = arena_format(&t->memory, "%s/.%u-note", files_staging(t), t->context->attempt);
    for (uint32_t i = 0; i < count; i++) {
        const char *name =
            arena_format(&t->memory, "%s%016" PRIx64, n.owner, XXH3_64bits(partitions[i], strlen(partitions[i])));
        if (names_get(&noted, name)) continue;
        WEIR_TRY(fs_make_folder(&t->fs, files_staging(t), err));
        WEIR_TRY(fs_write(&t->fs, draft, weir_bytes_of(partitions[i]), err));
        WEIR_TRY(fs_rename(&t->fs, draft,
                           arena_format(&t->memory, "%s/%s-%" PRId64, n.folder, name, weir_wall_clock_ms()),
                           &(bool){false}, err));
    }
    return fs_sync_folder(&t->fs, n.folder, err);
}

static weir_status read_note(file_table *t, const char *location, const file_facts *note, const char **partition,
                             weir_error *err) {
    weir_buffer text = {0};
    weir_status status = fs_read(&t->fs, location, 0, WEIR_MIN(note->size, MAX_PATH_BYTES), &text, err);
    *partition = arena_take(&t->memory, &text);
    WEIR_TRY(status);
    const char **values = partition_split(t, &t->memory, *partition);
    bool is_whole = true;
    for (uint32_t i = 0; i < t->table->partition_key.count; i++) is_whole &= values[i] != NULL;
    if (is_whole && strcmp(partition_join(t, &t->memory, values), *partition) == 0) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "%.600s names no partition of table \"%s\"", location, t->table->name);
    weir_hint(err, "Delete that file.");
    return WEIR_INVALID;
}

/* now_ms is on the clock that the trigger goes by. */
static weir_status commit_due(file_table *t, int64_t now_ms, weir_error *err) {
    notes n;
    WEIR_TRY(list_notes(t, &n, err));
    int64_t delay_ms = weir_option_int(&t->table->options, FILE_COMMIT "delay");
    for (uint32_t i = 0; i < n.listing.count; i++) {
        const file_facts *note = &n.listing.entries[i];
        if (strncmp(note->name, n.owner, OWNER_BYTES) != 0) continue;
        const char *location = arena_format(&t->memory, "%s/%s", n.folder, note->name), *partition;
        int64_t since_ms = strtoll(strrchr(note->name, '-') + 1, NULL, 10);
        if (!goes_by_watermark(t->table) && now_ms - delay_ms <= since_ms) continue;
        WEIR_TRY(read_note(t, location, note, &partition, err));
        if (goes_by_watermark(t->table)) WEIR_TRY(find_time(t, &t->memory, partition, &since_ms, err));
        if (now_ms - delay_ms <= since_ms) continue;
        WEIR_TRY(commit_by_path(t, partition, err));
        WEIR_TRY(fs_delete(&t->fs, location, err));
    }
    return WEIR_OK;
}

weir_status policy_advance(file_table *t, const char *const *partitions, const file_partition *places, uint32_t count,
                           int64_t watermark_ms, weir_error *err) {
    if (!waits(t)) {
        for (uint32_t i = 0; i < count; i++) WEIR_TRY(policy_commit(t, &places[i], err));
        return WEIR_OK;
    }
    if (count) WEIR_TRY(add_notes(t, partitions, count, err));
    int64_t now_ms = goes_by_watermark(t->table) ? watermark_ms : weir_wall_clock_ms();
    return now_ms > INT64_MIN / 2 ? commit_due(t, now_ms, err) : WEIR_OK;
}

weir_status policy_commit_all(file_table *t, weir_error *err) {
    if (t->fixed_partition) WEIR_TRY(commit_by_path(t, t->fixed_partition, err));
    if (!t->table->partition_key.count) return WEIR_OK;
    WEIR_TRY(commit_due(t, INT64_MAX, err));
    fs_prune(&t->fs, arena_format(&t->memory, "%s" NOTES, t->location));
    return WEIR_OK;
}

weir_status policy_adopt(file_table *t, weir_error *err) {
    notes n;
    WEIR_TRY(list_notes(t, &n, err));
    for (uint32_t i = 0; i < n.listing.count; i++) {
        const char *name = n.listing.entries[i].name;
        if (strlen(name) < OWNER_BYTES || strncmp(name, n.owner, strlen(".12345678-")) != 0 ||
            strncmp(name, n.owner, OWNER_BYTES) == 0)
            continue;
        WEIR_TRY(fs_rename(&t->fs, arena_format(&t->memory, "%s/%s", n.folder, name),
                           arena_format(&t->memory, "%s/%s%s", n.folder, n.owner, name + OWNER_BYTES), &(bool){false},
                           err));
    }
    return WEIR_OK;
}
