#include "connectors/filesystem/table.h"

#include "connectors/files/hadoop_conf.h"
#include "connectors/filesystem/partition.h"

#define PLAN_FORMAT 1

weir_status file_table_plan(const weir_context *context, bool is_hive, const weir_options *conf, weir_bytes address,
                            weir_error *err) {
    const weir_table *table = context->table;
    for (uint32_t i = 0; i < table->partition_key.count; i++) {
        const weir_field *key = partition_field(table, i);
        if (!weir_type_is_nested(key->type) && !key->metadata) continue;
        weir_error_set(err, table->pos, "cannot partition table \"%s\" by column \"%s\"", table->name, key->name);
        weir_hint(err, "Partition by plain values, and not by an ARRAY, MAP, ROW or METADATA.");
        return WEIR_INVALID;
    }
    file_table t = {.table = table,
                    .registry = is_hive ? &(file_registry){0} : NULL,
                    .default_name = is_hive ? hadoop_conf_get(conf, FILE_HIVE_DEFAULT_NAME_KEY, FILE_HIVE_DEFAULT_NAME)
                                            : weir_option_text(&table->options, "partition.default-name")};
    weir_buffer plan = {0}, fixed = {0};
    weir_status status = table->fixed_partition ? partition_format(&t, table->fixed_partition, &fixed, err) : WEIR_OK;
    pack_uint(&plan, PLAN_FORMAT);
    pack_uint(&plan, is_hive);
    pack_bytes(&plan, address);
    pack_text(&plan, weir_buffer_text(&fixed));
    pack_options(&plan, conf);
    weir_set_plan(context, weir_buffer_view(&plan));
    weir_buffer_free(&plan);
    weir_buffer_free(&fixed);
    return status;
}

weir_status file_table_open(const weir_context *context, file_table *t, weir_error *err) {
    *t = (file_table){.context = context, .table = context->table, .fs = {.context = context, .conf = &t->conf}};
    unpacker in = {.input = t->table->plan};
    in.failed |= unpack_uint(&in) != PLAN_FORMAT;
    bool is_hive = unpack_bool(&in);
    t->address = unpack_copy(&in, &t->memory);
    t->fixed_partition = unpack_text(&in, &t->memory);
    if (!*t->fixed_partition) t->fixed_partition = NULL;
    unpack_options(&in, &t->conf);
#ifdef WEIR_HIVE
    if (is_hive) t->registry = &hive_registry;
#endif
    if (!unpack_done(&in) || is_hive != (t->registry != NULL))
        return weir_fail(err, WEIR_INVALID, "cannot read the plan of table \"%s\"", t->table->name);
    if (!is_hive) t->location = arena_copy(&t->memory, t->address.data, t->address.size);
    WEIR_TRY(is_hive ? t->registry->open(t, err) : filesystem_describe(t, err));
    return fs_check(&t->fs, t->location, err);
}

void file_table_close(file_table *t) {
    if (t->registry) t->registry->close(t);
    fs_close(&t->fs);
    options_free(&t->conf);
    arena_release(&t->memory);
}

weir_status file_table_use(const weir_context *context, weir_status (*call)(file_table *t, weir_error *err),
                           weir_error *err) {
    file_table t;
    weir_status status = file_table_open(context, &t, err);
    if (status == WEIR_OK) status = call(&t, err);
    file_table_close(&t);
    return status;
}

weir_status file_table_open_codec(file_table *t, bool writes, format_codec *codec, weir_error *err) {
    const weir_table *table = t->table;
    weir_field *fields = arena_alloc(&t->memory, table->schema.count, sizeof *fields);
    uint32_t *columns = arena_alloc(&t->memory, table->schema.count, sizeof *columns), count = 0;
    for (uint32_t i = 0, projected = 0; i < table->schema.count; i++) {
        bool is_wanted = writes || (projected < table->projection.count && table->projection.columns[projected] == i);
        if (!table->schema.fields[i].metadata && partition_index(table, i) < 0) {
            fields[count] = table->schema.fields[i];
            columns[count++] = is_wanted ? projected : FORMAT_UNWANTED;
        }
        projected += is_wanted;
    }
    *codec = (format_codec){.format = t->format,
                            .context = t->context,
                            .prefix = t->prefix,
                            .fields = {fields, count},
                            .columns = columns,
                            .writes = writes};
    if (writes && !count) {
        weir_error_set(err, table->pos, "cannot write table \"%s\": its files would have no column", table->name);
        weir_hint(err, "Declare one that is not in PARTITIONED BY.");
        return WEIR_INVALID;
    }
    return t->format ? format_open(codec, err) : WEIR_OK;
}
