/* The filesystem connector: its options, and what it makes of a table's declaration. */
#include "connectors/filesystem/filesystem.h"

#include "common/file.h"
#include "connectors/builtin.h"
#include "connectors/formats/options.h"

#define PLAN_FORMAT 1

static const weir_option options[] = {
    {.key = "path",
     .required = true,
     .doc = "A file or folder, which every host of the cluster must have at the same place."},
    {.key = "format", .required = true, .doc = "csv or json."},
    {.key = "partition.default-name",
     .fallback = "__DEFAULT_PARTITION__",
     .doc = "Stands for NULL in the name of a partition's folder."},
    {.key = "source.path.regex-pattern", .doc = "Only files whose whole path matches are read."},
    {.key = "source.monitor-interval", .type = WEIR_OPTION_DURATION, .doc = "Refused: a folder is read once."},
    {.key = "source.report-statistics", .doc = "No meaning in Weir, whose planner uses none."},
    WEIR_SCAN_PARALLELISM,
    FORMAT_OPTIONS,
    {.key = "sink.*", .doc = "No meaning in a source."},
    {.key = "auto-compaction", .doc = "No meaning in a source."},
    {.key = "compaction.file-size", .doc = "No meaning in a source."},
    {.key = "partition.time-extractor.*", .doc = "No meaning in a source."},
    {0},
};

static const weir_field metadata[] = {
    {.name = "file.path", .type = {.id = WEIR_VARCHAR, .precision = WEIR_MAX_LENGTH, .not_null = true}},
    {.name = "file.name", .type = {.id = WEIR_VARCHAR, .precision = WEIR_MAX_LENGTH, .not_null = true}},
    {.name = "file.size", .type = {.id = WEIR_BIGINT, .not_null = true}},
    {.name = "file.modification-time", .type = {.id = WEIR_TIMESTAMP_LTZ, .precision = 3, .not_null = true}},
    {0},
};

const char *filesystem_root(const weir_table *table, arena *memory) {
    unpacker in = {.input = table->plan};
    in.failed |= unpack_uint(&in) != PLAN_FORMAT;
    return unpack_text(&in, memory);
}

bool filesystem_is_partition(const weir_table *table, uint32_t column) {
    for (uint32_t i = 0; i < table->partition_key.count; i++)
        if (table->partition_key.columns[i] == column) return true;
    return false;
}

weir_status filesystem_open_format(const weir_context *context, arena *memory, format_codec *d, weir_error *err) {
    const weir_table *table = context->table;
    weir_field *fields = arena_alloc(memory, table->schema.count, sizeof *fields);
    uint32_t *columns = arena_alloc(memory, table->schema.count, sizeof *columns), count = 0;
    for (uint32_t i = 0, projected = 0; i < table->schema.count; i++) {
        bool is_wanted = projected < table->projection.count && table->projection.columns[projected] == i;
        if (!table->schema.fields[i].metadata && !filesystem_is_partition(table, i)) {
            fields[count] = table->schema.fields[i];
            columns[count++] = is_wanted ? projected : FORMAT_UNWANTED;
        }
        projected += is_wanted;
    }
    *d = (format_codec){.context = context, .fields = {fields, count}, .columns = columns};
    WEIR_TRY(format_find(&table->options, "format", "", &d->format, err));
    d->prefix = arena_format(memory, "%s.", d->format->name);
    WEIR_TRY(format_check_prefixes(&table->options, (const char *[]){d->prefix, NULL}, err));
    return format_open(d, err);
}

static weir_status refuse(const weir_table *table, const char *key, const char *what, const char *hint,
                          weir_error *err) {
    weir_error_set(err, weir_option_pos(&table->options, key), "%s is not supported", what);
    weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}

static weir_status check_declaration(const weir_context *context, arena *memory, weir_error *err) {
    const weir_table *table = context->table;
    if (weir_option_given(&table->options, "source.monitor-interval"))
        return refuse(table, "source.monitor-interval", "watching for new files",
                      "Remove the option, to read the files that are there.", err);
    for (uint32_t i = 0; i < table->partition_key.count; i++)
        if (weir_type_is_nested(table->schema.fields[table->partition_key.columns[i]].type))
            return refuse(table, "path", "a partition by an ARRAY, MAP or ROW", "Partition by plain values.", err);
    format_codec d;
    weir_status status = filesystem_open_format(context, memory, &d, err);
    format_close(&d);
    return status;
}

static weir_status plan_path(const weir_context *context, weir_error *err) {
    const char *path = file_local_path(weir_option_text(&context->table->options, "path"));
    if (!path || !*path)
        return refuse(context->table, "path", "a path that is not local", "Write /folder or file:///folder.", err);
    char *absolute = file_absolute_path(path);
    for (size_t size = strlen(absolute); size > 1 && absolute[size - 1] == '/';) absolute[--size] = 0;
    weir_buffer plan = {0};
    pack_uint(&plan, PLAN_FORMAT);
    pack_text(&plan, absolute);
    weir_set_plan(context, weir_buffer_view(&plan));
    weir_buffer_free(&plan);
    free(absolute);
    return WEIR_OK;
}

static weir_status plan(const weir_context *context, weir_source_traits *traits, weir_error *err) {
    *traits = (weir_source_traits){.bounded = true, .projects = true};
    arena memory = {0};
    weir_status status = check_declaration(context, &memory, err);
    arena_release(&memory);
    return status == WEIR_OK ? plan_path(context, err) : status;
}

static weir_status check(const weir_context *context, weir_error *err) {
    arena memory = {0};
    const char **paths;
    uint32_t count;
    weir_status status = filesystem_list(context->table, &memory, &paths, &count, err);
    arena_release(&memory);
    return status;
}

const weir_connector filesystem_connector = {
    .abi_version = WEIR_ABI_VERSION,
    .name = "filesystem",
    .doc = "Reads a file, or the files in a folder, as CSV or JSON Lines.",
    .options = options,
    .source = &(const weir_source){.plan = plan,
                                   .check = check,
                                   .enumerator = &filesystem_enumerator,
                                   .reader = &filesystem_reader,
                                   .metadata = metadata},
    .guarantees = "Each row of the files that are there when the job starts is read once, also across a crash, as long "
                  "as the part that has been read stays as it is.",
    .nested = true,
};
