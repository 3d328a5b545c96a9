/* What is tried when a job is submitted. */
#include "connectors/mysql/binding.h"
#include "connectors/mysql_cdc/inspect.h"
#include "connectors/mysql_cdc/source.h"

static weir_status check_key_types(const mysql_binding *binding, const weir_table *declared, weir_error *err) {
    const mysql_table *table = binding->table;
    for (uint32_t part = 0; part < table->key_count; part++) {
        const mysql_column *column = &table->columns[table->key[part].column];
        if (column->kind != MYSQL_KIND_OTHER) continue;
        weir_error_set(err, declared->pos,
                       "cannot read table %s: the type %s of its key column \"%s\" is not supported", table->sql,
                       column->type, column->name);
        weir_hint(err, "Declare as the primary key the columns of another unique index, which must be NOT NULL.");
        return WEIR_INVALID;
    }
    for (uint32_t i = 0; i < declared->primary_key.count; i++) {
        const mysql_conversion *conversion = &binding->conversions[declared->primary_key.columns[i]];
        if (mysql_convert_keeps_apart(conversion->from, conversion->to)) continue;
        weir_error_set(err, declared->pos, "key column \"%s\" of table %s is of type %s, and is not unique as %s",
                       conversion->from->name, table->sql, conversion->from->type, weir_type_name(conversion->to).text);
        weir_hint(err, "Declare it with a type that rounds nothing away.");
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

/* SHOW CREATE TABLE, because information_schema hides constraints from a user who may only select. */
static weir_status warn_of_cascades(mysql_client *client, const mysql_table *table, weir_error *err) {
    static const char *const actions[] = {" ON DELETE CASCADE", " ON DELETE SET NULL", " ON UPDATE CASCADE",
                                          " ON UPDATE SET NULL"};
    MYSQL_ROW row;
    WEIR_TRY(mysql_client_query(client, err, "SHOW CREATE TABLE %s", table->sql));
    WEIR_TRY(mysql_client_expect_row(client, &row, err));
    for (size_t i = 0; i < WEIR_COUNT(actions); i++) {
        if (!strstr(row[1], actions[i])) continue;
        weir_warn(client->context,
                  "table %s has a foreign key with%s: the server does not log the changes that it makes, so the job "
                  "will miss them",
                  table->sql, actions[i]);
        break;
    }
    return WEIR_OK;
}

static weir_status check_all(mysql_client *client, const cdc_config *config, cdc_work *work, mysql_binding *binding,
                             weir_error *err) {
    const weir_table *declared = client->context->table;
    cdc_table_size size;
    WEIR_TRY(cdc_inspect(client, config, work, &size, err));
    WEIR_TRY(cdc_inspect_start(client, work, err));
    WEIR_TRY(mysql_binding_open(binding, client, &work->table, declared->schema, config->zone, err));
    WEIR_TRY(check_key_types(binding, declared, err));
    return config->follows_log ? warn_of_cascades(client, &work->table, err) : WEIR_OK;
}

weir_status cdc_check(const weir_context *context, weir_error *err) {
    cdc_config config;
    WEIR_TRY(cdc_config_read(context, false, &config, err));
    mysql_client client = {.context = context, .endpoint = &config.endpoint};
    cdc_work work = {0};
    mysql_binding binding = {0};
    weir_status status = check_all(&client, &config, &work, &binding, err);
    mysql_binding_close(&binding);
    cdc_work_free(&work);
    mysql_client_close(&client);
    return status;
}
