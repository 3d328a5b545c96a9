/* What is tried when a job is submitted. */
#include "connectors/mysql/binding.h"
#include "connectors/mysql_cdc/origin.h"
#include "connectors/mysql_cdc/source.h"

enum { FIRST_TO_LOG_CASCADES = 90600 };

static weir_status check_key_types(const mysql_binding *binding, const weir_table *declared, weir_error *err) {
    const mysql_table *table = binding->table;
    for (uint32_t part = 0; part < table->key_count; part++) {
        const mysql_column *column = &table->columns[table->key[part].column];
        if (column->kind != MYSQL_KIND_OTHER && column->form != MYSQL_FORM_JSON && column->form != MYSQL_FORM_GEOMETRY)
            continue;
        weir_error_set(err, declared->pos,
                       "cannot read table %s: the type %s of its key column \"%s\" is not supported", table->sql,
                       column->type, column->name);
        weir_hint(err, "Declare as the primary key the columns of another unique index, which must be NOT NULL. For a "
                       "table without one, name another column in '" CDC_CHUNK_COLUMN "'.");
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

static weir_status check_json(mysql_client *client, const mysql_binding *binding, weir_error *err) {
    for (uint32_t i = 0; i < binding->needed.count; i++) {
        const mysql_column *column = &binding->table->columns[binding->needed.columns[i]];
        if (column->form != MYSQL_FORM_JSON) continue;
        WEIR_TRY(mysql_client_query(
            client, err, "SHOW GLOBAL VARIABLES WHERE Variable_name = 'binlog_row_value_options' AND Value <> ''"));
        if (!mysql_client_row(client)) break;
        weir_error_set(
            err, (weir_sql_pos){0},
            "cannot capture column \"%s\" of table %s: the server's binlog_row_value_options is PARTIAL_JSON",
            column->name, binding->table->sql);
        weir_hint(
            err,
            "Set binlog_row_value_options = '' in the server's configuration, and reconnect the sessions that write.");
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

static weir_status check_table(mysql_client *client, const cdc_config *config, const mysql_table *table,
                               mysql_binding *binding, weir_error *err) {
    const weir_table *declared = client->context->table;
    WEIR_TRY(mysql_binding_open(binding, client, table, declared->schema, config->zone, err));
    WEIR_TRY(check_key_types(binding, declared, err));
    if (!config->follows_log) return WEIR_OK;
    WEIR_TRY(check_json(client, binding, err));
    bool logs_cascades =
        !mysql_client_is_mariadb(client) && mysql_get_server_version(client->handle) >= FIRST_TO_LOG_CASCADES;
    return logs_cascades ? WEIR_OK : warn_of_cascades(client, table, err);
}

weir_status cdc_check(const weir_context *context, weir_error *err) {
    cdc_config config;
    WEIR_TRY(cdc_config_read(context, false, &config, err));
    cdc_scope scope = cdc_scope_open(&config, context->table);
    mysql_client client = {.context = context, .endpoint = &config.endpoint};
    cdc_work work;
    weir_status status = cdc_origin_present(&client, &scope, &work, &(cdc_table_size){0}, err);
    for (uint32_t i = 0; status == WEIR_OK && i < work.roster.count; i++) {
        const cdc_entry *entry = work.roster.entries[i];
        mysql_binding binding = {0};
        if (entry->role == CDC_CAPTURED) status = check_table(&client, &config, &entry->table, &binding, err);
        mysql_binding_close(&binding);
    }
    cdc_work_free(&work);
    mysql_client_close(&client);
    cdc_scope_close(&scope);
    return status;
}
