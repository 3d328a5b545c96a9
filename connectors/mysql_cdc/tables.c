#include "connectors/mysql_cdc/tables.h"

#include <mysqld_error.h>

#include "common/suggest.h"
#include "connectors/mysql/quote.h"
#include "connectors/mysql_cdc/definition.h"

typedef struct {
    mysql_table table;
    const char *type, *engine;
    cdc_role role;
} listed_table;

typedef struct {
    mysql_client *client;
    const cdc_scope *scope;
    listed_table *tables;
    uint32_t count;
    cdc_table_size size;
    const char **databases, **names; /* all that the user can see, and the tables of those that match */
    uint32_t database_count, name_count, matching_databases;
    arena memory;
} listing;

/* The sizes are asked for by name, since the server opens each table to estimate it. */
static weir_status describe(listing *l, listed_table *listed, weir_error *err) {
    enum { TYPE, ENGINE, ROWS, ROW_BYTES, CHARSET };
    mysql_table *table = &listed->table;
    WEIR_TRY(
        mysql_client_query(l->client, err,
                           "SELECT TABLE_TYPE, IFNULL(ENGINE, ''), IFNULL(TABLE_ROWS, 0), IFNULL(AVG_ROW_LENGTH, 0), "
                           "IFNULL(SUBSTRING_INDEX(TABLE_COLLATION, '_', 1), '') FROM information_schema.TABLES WHERE "
                           "TABLE_SCHEMA = %s AND TABLE_NAME = %s",
                           mysql_quote_text(&l->memory, table->database), mysql_quote_text(&l->memory, table->name)));
    MYSQL_ROW row = mysql_client_row(l->client);
    if (!row) return weir_fail(err, WEIR_UNAVAILABLE, "table %s went away while it was being looked at", table->sql);
    listed->type = arena_strdup(&l->memory, row[TYPE]);
    listed->engine = arena_strdup(&l->memory, row[ENGINE]);
    table->charset = arena_strdup(&l->memory, row[CHARSET]);
    if (listed->role == CDC_SHADOW) return WEIR_OK;
    l->size.rows += strtoull(row[ROWS], NULL, 10);
    l->size.row_bytes = WEIR_MAX(l->size.row_bytes, strtoull(row[ROW_BYTES], NULL, 10));
    return WEIR_OK;
}

static weir_status list_database(listing *l, const char *database, weir_error *err) {
    l->matching_databases++;
    WEIR_TRY(mysql_client_query(l->client, err, "SHOW FULL TABLES FROM %s", mysql_quote_name(&l->memory, database)));
    for (MYSQL_ROW row; (row = mysql_client_row(l->client));) {
        *ARENA_PUSH(&l->memory, l->names, l->name_count) = arena_strdup(&l->memory, row[0]);
        bool captured = cdc_scope_has_table(l->scope, database, row[0]);
        /* A pattern passes over views, which have no changes. One that is asked for by name is refused. */
        if (strcmp(row[1], "VIEW") == 0 && strcmp(row[0], l->scope->config->table_pattern) != 0) continue;
        if (captured || cdc_scope_has_shadow(l->scope, database, row[0]))
            *ARENA_PUSH(&l->memory, l->tables, l->count) = (listed_table){
                mysql_table_named(database, row[0], &l->memory), .role = captured ? CDC_CAPTURED : CDC_SHADOW};
    }
    return WEIR_OK;
}

static weir_status list_tables(listing *l, weir_error *err) {
    WEIR_TRY(mysql_client_query(l->client, err, "SHOW DATABASES"));
    for (MYSQL_ROW row; (row = mysql_client_row(l->client));)
        *ARENA_PUSH(&l->memory, l->databases, l->database_count) = arena_strdup(&l->memory, row[0]);
    for (uint32_t i = 0; i < l->database_count; i++)
        if (cdc_scope_has_database(l->scope, l->databases[i])) WEIR_TRY(list_database(l, l->databases[i], err));
    return WEIR_OK;
}

static weir_status check_readable(listing *l, const listed_table *listed, weir_error *err) {
    const mysql_table *table = &listed->table;
    weir_status status = mysql_client_query(l->client, err, "SELECT * FROM %s LIMIT 0", table->sql);
    if (status == WEIR_INVALID &&
        (l->client->error == ER_TABLEACCESS_DENIED_ERROR || l->client->error == ER_COLUMNACCESS_DENIED_ERROR))
        weir_hint(err, "Run GRANT SELECT ON %s TO this user.", table->sql);
    WEIR_TRY(status);
    if (strcmp(listed->type, "BASE TABLE") != 0) {
        weir_error_set(err, (weir_sql_pos){0}, "cannot capture %s, whose type is %s", table->sql, listed->type);
        weir_hint(err, "Name an ordinary table.");
        return WEIR_INVALID;
    }
    if (strcmp(listed->engine, "InnoDB") == 0 || l->scope->config->start > CDC_START_SNAPSHOT) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "cannot capture table %s: its engine %s offers no consistent snapshot",
                   table->sql, listed->engine);
    weir_hint(err, "Run ALTER TABLE %s ENGINE = InnoDB.", table->sql);
    return WEIR_INVALID;
}

static weir_status choose_chunk_column(listing *l, mysql_table *table, weir_error *err) {
    const weir_table *declared = l->scope->declared;
    const char *name = l->scope->config->chunk_column;
    if (!name) {
        weir_error_set(err, declared->pos, "cannot read table %s, which has no primary key", table->sql);
        weir_hint(err,
                  "Add a primary key at the source, or name a column, best one with an index, in '" CDC_CHUNK_COLUMN
                  "'.");
        return WEIR_INVALID;
    }
    ddl_set_key(table, "", (ddl_names){&name, 1}, &l->memory);
    return table->key_count ? WEIR_OK : mysql_table_lacks_column(table, name, declared, err);
}

static weir_status define(listing *l, listed_table *listed, weir_error *err) {
    mysql_table *table = &listed->table;
    bool captured = listed->role == CDC_CAPTURED;
    if (captured) WEIR_TRY(check_readable(l, listed, err));
    WEIR_TRY(mysql_table_load_columns(table, l->client, &l->memory, err));
    WEIR_TRY(mysql_table_complete(table, err));
    WEIR_TRY(mysql_table_load_key(table, l->client, captured ? l->scope->declared : &(weir_table){0}, &l->memory, err));
    if (captured && !table->key_count && l->scope->config->start == CDC_START_SNAPSHOT)
        WEIR_TRY(choose_chunk_column(l, table, err));
    return cdc_table_fill_gaps(l->client, l->scope, table, &l->memory, err);
}

static weir_status load(listing *l, bool definitions, cdc_roster *roster, weir_error *err) {
    weir_bytes lower_case;
    WEIR_TRY(mysql_client_query(l->client, err, "SELECT @@lower_case_table_names"));
    WEIR_TRY(mysql_client_expect_value(l->client, &lower_case, err));
    roster->folds_case = !weir_bytes_equal(lower_case, weir_bytes_of("0"));
    WEIR_TRY(list_tables(l, err));
    for (listed_table *listed = l->tables; listed && listed < l->tables + l->count; listed++) {
        listed->table.folds_case = roster->folds_case;
        WEIR_TRY(describe(l, listed, err));
        if (definitions) WEIR_TRY(define(l, listed, err));
        cdc_roster_put(roster, &listed->table, listed->role);
    }
    return WEIR_OK;
}

weir_status cdc_tables_load(mysql_client *client, const cdc_scope *scope, bool definitions, cdc_roster *roster,
                            cdc_table_size *size, weir_error *err) {
    listing l = {.client = client, .scope = scope};
    weir_status status = load(&l, definitions, roster, err);
    *size = l.size;
    arena_release(&l.memory);
    return status;
}

static weir_status fail_unmatched(listing *l, weir_error *err) {
    WEIR_TRY(list_tables(l, err));
    const cdc_config *config = l->scope->config;
    bool of_table = l->matching_databases;
    const char *what = of_table ? "table" : "database", *option = of_table ? "table-name" : "database-name";
    suggestion nearest = {.wanted = of_table ? config->table_pattern : config->database_pattern};
    for (uint32_t i = 0; i < (of_table ? l->name_count : l->database_count); i++)
        suggest_offer(&nearest, (of_table ? l->names : l->databases)[i]);
    weir_error_set(err, weir_option_pos(&l->scope->declared->options, option),
                   "cannot find a %s that matches '%s' on the server at %s:%u", what, nearest.wanted,
                   config->endpoint.host, config->endpoint.port);
    weir_hint(err, "Check '%s', and that user '%s' has the SELECT privilege on the table.", option,
              config->endpoint.user);
    if (nearest.best) weir_hint(err, "Did you mean '%s'? %s", nearest.best, err->hint);
    return WEIR_INVALID;
}

weir_status cdc_tables_fail_unmatched(mysql_client *client, const cdc_scope *scope, weir_error *err) {
    listing l = {.client = client, .scope = scope};
    weir_status status = fail_unmatched(&l, err);
    arena_release(&l.memory);
    return status;
}

weir_status cdc_table_fill_gaps(mysql_client *client, const cdc_scope *scope, mysql_table *table, arena *memory,
                                weir_error *err) {
    for (uint32_t i = 0; i < table->column_count; i++) {
        mysql_column *column = &table->columns[i];
        if (cdc_scope_field(scope, column->name)) WEIR_TRY(mysql_table_find_labels(table, column, client, memory, err));
        if (column->kind != MYSQL_KIND_TEXT || *column->charset) continue;
        weir_bytes charset;
        WEIR_TRY(mysql_client_connect(client, err));
        WEIR_TRY(mysql_client_query(
            client, err, "SELECT DEFAULT_CHARACTER_SET_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = %s",
            mysql_quote_text(memory, table->database)));
        WEIR_TRY(mysql_client_expect_value(client, &charset, err));
        column->charset = arena_copy(memory, charset.data, charset.size);
    }
    return WEIR_OK;
}
