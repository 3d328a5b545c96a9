#include "connectors/mysql_cdc/config.h"

#include <fnmatch.h>
#include <strings.h>

#include "connectors/mysql/scan.h"

/* Far above the ids that people give to replicas, and so many that two jobs will not draw the same. */
#define FIRST_RANDOM_SERVER_ID ((uint32_t)1 << 30)

/* Debezium's settings that decide which rows or values come, each with the value that describes what Weir does. */
static const struct {
    const char *pattern, *value;
} debezium_settings[] = {
    {"snapshot.mode", "initial"},
    {"binary.handling.mode", "bytes"},
    {"enable.time.adjuster", "false"},
    {"skipped.operations", "none"},
    {"snapshot.select.*", NULL},
    {"column.*clude.list", NULL},
    {"column.mask.*", NULL},
    {"column.truncate.*", NULL},
    {"converters", NULL},
    {"database.initial.statements", NULL},
};

static const char *after_prefix(const char *key, const char *prefix) {
    return strncmp(key, prefix, strlen(prefix)) == 0 ? key + strlen(prefix) : NULL;
}

static weir_status refuse(const weir_property *property, const char *hint, weir_error *err) {
    weir_error_set(err, property->value_pos, "this value of option '%s' is not supported", property->key);
    weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}

static weir_status read_debezium(cdc_config *config, const char *name, const weir_property *property, bool *understood,
                                 weir_error *err) {
    for (size_t i = 0; i < WEIR_COUNT(debezium_settings); i++) {
        if (fnmatch(debezium_settings[i].pattern, name, 0) != 0) continue;
        *understood = debezium_settings[i].value && strcasecmp(property->value, debezium_settings[i].value) == 0;
        if (*understood) return WEIR_OK;
        return refuse(property, "Remove it. 'scan.startup.mode' and the query decide what is read.", err);
    }
    const char *for_driver = after_prefix(name, "database.");
    *understood = false;
    if (!for_driver) return WEIR_OK;
    if (strcmp(for_driver, "ssl.mode") == 0) for_driver = "sslMode";
    return mysql_endpoint_set(&config->endpoint, for_driver, property, understood, err);
}

static weir_status read_properties(const weir_context *context, bool warn, cdc_config *config, weir_error *err) {
    const weir_options *options = &context->table->options;
    for (uint32_t i = 0; i < options->count; i++) {
        const weir_property *property = &options->properties[i];
        const char *jdbc = after_prefix(property->key, "jdbc.properties.");
        const char *debezium = after_prefix(property->key, "debezium.");
        bool understood = true;
        if (jdbc) WEIR_TRY(mysql_endpoint_set(&config->endpoint, jdbc, property, &understood, err));
        if (debezium) WEIR_TRY(read_debezium(config, debezium, property, &understood, err));
        if (warn && !understood)
            weir_warn(context, "option '%s' of table \"%s\" is ignored", property->key, context->table->name);
    }
    return WEIR_OK;
}

static weir_status read_server_ids(const weir_options *options, cdc_config *config, weir_error *err) {
    const char *text = weir_option_text(options, "server-id");
    int64_t first = FIRST_RANDOM_SERVER_ID, last = UINT32_MAX;
    if (text) {
        const char *dash = strchr(text, '-');
        char *head = weir_strndup(text, strcspn(text, "-"));
        bool parsed = weir_parse_int(head, &first) && weir_parse_int(dash ? dash + 1 : text, &last);
        free(head);
        if (!parsed || first < 1 || first > last || last > UINT32_MAX)
            return refuse(weir_option_given(options, "server-id"),
                          "Write an id from 1 to 4294967295, or a range such as '5400-5404'.", err);
    }
    config->first_server_id = (uint32_t)first;
    config->last_server_id = (uint32_t)last;
    return WEIR_OK;
}

static weir_status read_mode(const weir_options *options, cdc_config *config, weir_error *err) {
    static const char *const only_false[] = {"scan.newly-added-table.enabled",
                                             "scan.parse.online.schema.changes.enabled",
                                             "scan.read-changelog-as-append-only.enabled"};
    for (size_t i = 0; i < WEIR_COUNT(only_false); i++)
        if (weir_option_bool(options, only_false[i]))
            return refuse(weir_option_given(options, only_false[i]), "Remove the option, or set it to 'false'.", err);
    bool initial = weir_option_is(options, "scan.startup.mode", "initial");
    config->takes_snapshot = initial || weir_option_is(options, "scan.startup.mode", "snapshot");
    config->follows_log = initial || weir_option_is(options, "scan.startup.mode", "latest-offset");
    if (config->takes_snapshot || config->follows_log) return WEIR_OK;
    return refuse(weir_option_given(options, "scan.startup.mode"), "Use 'initial', 'snapshot' or 'latest-offset'.",
                  err);
}

static weir_status read_zone(const weir_context *context, cdc_config *config, weir_error *err) {
    const weir_property *given = weir_option_given(&context->table->options, "server-time-zone");
    config->zone = context->zone;
    if (!given || weir_zone_find(given->value, &config->zone, err) == WEIR_OK) return WEIR_OK;
    err->pos = given->value_pos;
    return WEIR_INVALID;
}

weir_status cdc_config_read(const weir_context *context, bool warn, cdc_config *config, weir_error *err) {
    const weir_options *options = &context->table->options;
    int64_t timeout_ms = weir_option_int(options, "connect.timeout");
    *config = (cdc_config){
        .endpoint = {.host = weir_option_text(options, "hostname"),
                     .port = (uint16_t)weir_option_int(options, "port"),
                     .user = weir_option_text(options, "username"),
                     .password = weir_option_text(options, "password"),
                     .session_sql = MYSQL_SCAN_SESSION_SQL,
                     .connect_timeout_ms = (int)WEIR_MIN(timeout_ms, WEIR_SECONDS_PER_DAY * 1000),
                     .connect_retries = (int)weir_option_int(options, "connect.max-retries")},
        .database_pattern = weir_option_text(options, "database-name"),
        .table_pattern = weir_option_text(options, "table-name"),
        .chunk_rows = (uint32_t)weir_option_int(options, "scan.incremental.snapshot.chunk.size"),
    };
    WEIR_TRY(read_mode(options, config, err));
    WEIR_TRY(read_server_ids(options, config, err));
    WEIR_TRY(read_zone(context, config, err));
    return read_properties(context, warn, config, err);
}
