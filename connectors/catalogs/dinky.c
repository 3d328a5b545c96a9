/* The catalogs dlink_mysql and dinky_mysql: opening and reading. */
#include "connectors/catalogs/dinky.h"

#include <strings.h>

#include "connectors/builtin.h"
#include "connectors/jdbc/mariadb/session.h"
#include "connectors/mysql/quote.h"

static const weir_option options[] = {
    {.key = "url",
     .required = true,
     .secret = true,
     .doc = "JDBC URL of the MySQL database that holds the metadata_* tables."},
    CATALOG_LOGIN_OPTIONS,
    {.key = "default-database", .fallback = DINKY_DEFAULT_DATABASE, .doc = "The database that USE CATALOG goes to."},
    {0},
};

static void close_catalog(void *catalog) {
    dinky *d = catalog;
    catalog_link_close(&d->link);
    arena_release(&d->memory);
    free(d);
}

static weir_status connect_catalog(dinky *d, const weir_context *context, weir_error *err) {
    WEIR_TRY(
        catalog_link_open(&d->link, context, weir_option_text(&context->table->options, "url"), JDBC_WRITING, err));
    mariadb_session *session = (mariadb_session *)d->link.session;
    if (d->link.session->driver != &mariadb_driver || !session->url.parts.database) {
        weir_error_set(err, (weir_sql_pos){0}, "option 'url' names no MySQL database");
        weir_hint(err, "Write jdbc:mysql://host:3306/database.");
        return WEIR_INVALID;
    }
    d->client = &session->client;
    WEIR_TRY(mysql_client_query(d->client, err, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
    return dinky_look_at_tables(d, err);
}

static weir_status open_catalog(const weir_context *context, void **catalog, weir_error *err) {
    dinky *d = *catalog = weir_alloc(1, sizeof *d);
    weir_status status = connect_catalog(d, context, err);
    if (status != WEIR_OK) close_catalog(d);
    return status;
}

const char *dinky_rows_named(arena *memory, const char *database, const char *name) {
    const char *quoted = mysql_quote_text(memory, database);
    if (!name) return arena_format(memory, "FROM metadata_database e WHERE database_name = %s", quoted);
    return arena_format(memory,
                        "FROM metadata_table e JOIN metadata_database d ON d.id = e.database_id WHERE database_name = "
                        "%s AND table_name = %s",
                        quoted, mysql_quote_text(memory, name));
}

static weir_status list(void *catalog, const char *database, weir_entry_receiver *receiver, weir_error *err) {
    dinky *d = catalog;
    if (!database) receiver->take(receiver, &(weir_entry){.database = DINKY_DEFAULT_DATABASE});
    if (!d->has_tables) return WEIR_OK;
    if (database)
        WEIR_TRY(mysql_client_query(d->client, err,
                                    "SELECT database_name, table_name, table_type = 'VIEW' FROM metadata_table t JOIN "
                                    "metadata_database d ON d.id = t.database_id WHERE database_name = %s",
                                    mysql_quote_text(&d->memory, database)));
    else
        WEIR_TRY(mysql_client_query(
            d->client, err,
            "SELECT database_name, NULL, 0 FROM metadata_database WHERE database_name <> '" DINKY_DEFAULT_DATABASE
            "'"));
    for (MYSQL_ROW row; (row = mysql_client_row(d->client));)
        if (row[0] && (row[1] || !database))
            receiver->take(receiver,
                           &(weir_entry){.database = row[0], .name = row[1], .is_view = row[2] && *row[2] == '1'});
    return WEIR_OK;
}

static char *keep(arena *memory, const char *text) {
    return text ? arena_strdup(memory, text) : NULL;
}

static char *keep_comment(arena *memory, const char *text) {
    return text && *text ? arena_strdup(memory, text) : NULL;
}

static weir_status read_properties(dinky *d, arena *memory, const char *id, weir_entry *entry, weir_error *err) {
    const char *kind = entry->name ? "table" : "database";
    WEIR_TRY(mysql_client_query(d->client, err,
                                "SELECT `key`, `value` FROM metadata_%s_property WHERE %s_id = %s ORDER BY `key`", kind,
                                kind, id));
    weir_property *properties = NULL;
    for (MYSQL_ROW row; (row = mysql_client_row(d->client));) {
        if (!row[0] || !row[1] || strlen(row[1]) != mysql_fetch_lengths(d->client->result)[1])
            entry->damage =
                arena_format(memory, "its property '%.200s' has no value that can be read", row[0] ? row[0] : "");
        else if (entry->is_view && strcmp(row[0], DINKY_QUERY) == 0)
            entry->query = keep(memory, row[1]);
        else if (entry->is_view && strcmp(row[0], DINKY_EXPANDED_QUERY) == 0)
            entry->expanded_query = keep(memory, row[1]);
        else
            *ARENA_PUSH(memory, properties, entry->property_count) =
                (weir_property){.key = keep(memory, row[0]), .value = keep(memory, row[1])};
    }
    entry->properties = properties;
    return WEIR_OK;
}

static weir_status read_view_columns(dinky *d, arena *memory, const char *id, weir_entry *entry, weir_error *err) {
    WEIR_TRY(mysql_client_query(
        d->client, err,
        "SELECT IFNULL(column_name, ''), data_type, description FROM metadata_column WHERE table_id = %s", id));
    weir_view_column *columns = NULL;
    for (MYSQL_ROW row; (row = mysql_client_row(d->client));)
        *ARENA_PUSH(memory, columns, entry->column_count) =
            (weir_view_column){keep(memory, row[0]), keep(memory, row[1]), keep_comment(memory, row[2])};
    entry->columns = columns;
    return WEIR_OK;
}

/* The entry's database stays NULL if there is none. */
static weir_status read_rows(dinky *d, arena *memory, const char *database, const char *name, weir_entry *entry,
                             weir_error *err) {
    enum { ID, DATABASE, COMMENT, NAME, TYPE };
    WEIR_TRY(mysql_client_query(d->client, err, "SELECT e.id + 0, database_name, e.description, %s %s ORDER BY e.id",
                                name ? "table_name, IFNULL(table_type, '')" : "NULL, 'TABLE'",
                                dinky_rows_named(memory, database, name)));
    MYSQL_ROW row = mysql_client_row(d->client);
    if (!row) return WEIR_OK;
    *entry = (weir_entry){.database = keep(memory, row[DATABASE]),
                          .name = keep(memory, row[NAME]),
                          .comment = keep_comment(memory, row[COMMENT]),
                          .is_view = strcasecmp(row[TYPE], "VIEW") == 0};
    if (!entry->is_view && strcasecmp(row[TYPE], "TABLE") != 0)
        entry->damage = arena_format(memory, "its table_type is '%.100s'", row[TYPE]);
    const char *id = keep(memory, row[ID]);
    if (name && mysql_client_row(d->client)) entry->damage = "it is stored twice";
    WEIR_TRY(read_properties(d, memory, id, entry, err));
    return entry->is_view ? read_view_columns(d, memory, id, entry, err) : WEIR_OK;
}

static weir_status read_at_one_moment(dinky *d, arena *memory, const char *database, const char *name,
                                      weir_entry *entry, weir_error *err) {
    if (d->in_transaction) return read_rows(d, memory, database, name, entry, err);
    WEIR_TRY(mysql_client_query(d->client, err, "START TRANSACTION READ ONLY"));
    WEIR_TRY(read_rows(d, memory, database, name, entry, err));
    return mysql_client_query(d->client, err, "COMMIT");
}

static weir_status read_entry(void *catalog, const char *database, const char *name, weir_entry_receiver *receiver,
                              weir_error *err) {
    dinky *d = catalog;
    arena memory = {0};
    weir_entry entry = {0};
    weir_status status = d->has_tables ? read_at_one_moment(d, &memory, database, name, &entry, err) : WEIR_OK;
    if (!entry.database && !name && strcasecmp(database, DINKY_DEFAULT_DATABASE) == 0)
        entry.database = DINKY_DEFAULT_DATABASE;
    if (status == WEIR_OK && entry.database) receiver->take(receiver, &entry);
    arena_release(&memory);
    return status;
}

#define CATALOG(name)                                                                                                 \
    {                                                                                                                 \
        .abi_version = WEIR_ABI_VERSION, .type = (name), .doc = "Keeps tables and views in MySQL, where Dinky does.", \
        .options = options, .ignores_case = true, .open = open_catalog, .close = close_catalog, .list = list,         \
        .read = read_entry, .check = dinky_check, .begin = dinky_begin, .write = dinky_write, .commit = dinky_commit  \
    }

const weir_catalog dinky_catalog = CATALOG("dinky_mysql"), dlink_catalog = CATALOG("dlink_mysql");
