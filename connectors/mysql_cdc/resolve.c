#include "connectors/mysql_cdc/resolve.h"

#include <mysqld_error.h>

#include "common/suggest.h"
#include "connectors/mysql/quote.h"

/* SQL for whether a column matches. The server's regular expressions are close to Java's, which Flink uses. */
static weir_status write_match(mysql_client *client, const char *column, const char *pattern, arena *memory,
                               const char **match, weir_error *err) {
    const char *whole = mysql_quote_text(memory, arena_format(memory, "(?i)^(?:%s)$", pattern));
    weir_status status = mysql_client_query(client, err, "SELECT '' RLIKE %s", whole);
    bool malformed = status == WEIR_INVALID && client->error == ER_REGEXP_ERROR;
    *match = arena_format(memory, "BINARY %s = %s", column, mysql_quote_text(memory, pattern));
    if (!malformed) *match = arena_format(memory, "%s OR CONVERT(%s USING utf8mb4) RLIKE %s", *match, column, whole);
    return malformed ? WEIR_OK : status;
}

static weir_status fail_unmatched(const mysql_client *client, const char *option, const suggestion *nearest,
                                  weir_error *err) {
    weir_error_set(err, weir_option_pos(&client->context->table->options, option),
                   "cannot find a %.*s that matches '%s' on the server at %s:%u", (int)strcspn(option, "-"), option,
                   nearest->wanted, client->endpoint->host, client->endpoint->port);
    weir_hint(err, "Check '%s', and that user '%s' has the SELECT privilege on the table.", option,
              client->endpoint->user);
    if (nearest->best) weir_hint(err, "Did you mean '%s'? %s", nearest->best, err->hint);
    return WEIR_INVALID;
}

static weir_status check_database(mysql_client *client, const char *pattern, arena *memory, weir_error *err) {
    const char *match;
    WEIR_TRY(write_match(client, "SCHEMA_NAME", pattern, memory, &match, err));
    WEIR_TRY(mysql_client_query(client, err, "SELECT SCHEMA_NAME, %s FROM information_schema.SCHEMATA", match));
    suggestion nearest = {.wanted = pattern};
    for (MYSQL_ROW row; (row = mysql_client_row(client));) {
        if (row[1][0] == '1') return WEIR_OK;
        suggest_offer(&nearest, row[0]);
    }
    return fail_unmatched(client, "database-name", &nearest, err);
}

static weir_status choose_table(mysql_client *client, const char *pattern, arena *memory, mysql_table *table,
                                weir_error *err) {
    suggestion nearest = {.wanted = pattern};
    bool found = false;
    for (MYSQL_ROW row; (row = mysql_client_row(client));) {
        suggest_offer(&nearest, row[1]);
        if (row[2][0] != '1') continue;
        mysql_table match = mysql_table_named(row[0], row[1], memory);
        if (found) {
            weir_error_set(err, weir_option_pos(&client->context->table->options, "table-name"),
                           "cannot merge several tables into \"%s\": its options match both %s and %s",
                           client->context->table->name, table->sql, match.sql);
            weir_hint(err, "Declare each table by itself. A name that starts with (?-i) matches in one letter case.");
            return WEIR_INVALID;
        }
        *table = match;
        found = true;
    }
    return found ? WEIR_OK : fail_unmatched(client, "table-name", &nearest, err);
}

weir_status cdc_resolve(mysql_client *client, const cdc_config *config, arena *memory, mysql_table *table,
                        weir_error *err) {
    const char *database_match, *table_match;
    WEIR_TRY(check_database(client, config->database_pattern, memory, err));
    WEIR_TRY(write_match(client, "TABLE_SCHEMA", config->database_pattern, memory, &database_match, err));
    WEIR_TRY(write_match(client, "TABLE_NAME", config->table_pattern, memory, &table_match, err));
    WEIR_TRY(mysql_client_query(client, err,
                                "SELECT TABLE_SCHEMA, TABLE_NAME, %s FROM information_schema.TABLES WHERE (%s) AND "
                                "TABLE_SCHEMA NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')",
                                table_match, database_match));
    return choose_table(client, config->table_pattern, memory, table, err);
}
