/* Changes to Dinky's tables. */
#include "connectors/catalogs/dinky.h"
#include "connectors/mysql/quote.h"

#define LOCK_WAIT_SECONDS 60

static const char *quoted(dinky *d, const char *text) {
    return text ? mysql_quote_text(&d->memory, text) : "NULL";
}

/* As a list for IN. NULL if there are none. */
static weir_status find_ids(dinky *d, const char *database, const char *name, const char **out, weir_error *err) {
    WEIR_TRY(mysql_client_query(d->client, err, "SELECT e.id + 0 %s ORDER BY e.id",
                                dinky_rows_named(&d->memory, database, name)));
    *out = NULL;
    for (MYSQL_ROW row; (row = mysql_client_row(d->client));)
        *out = *out ? arena_format(&d->memory, "%s,%s", *out, row[0]) : arena_strdup(&d->memory, row[0]);
    return WEIR_OK;
}

/* Names have no unique index, so writers take turns. The lock goes when the session does. */
weir_status dinky_begin(void *catalog, weir_error *err) {
    dinky *d = catalog;
    weir_bytes granted;
    WEIR_TRY(mysql_client_query(d->client, err, "SELECT GET_LOCK(CONCAT('weir catalog ', CRC32(DATABASE())), %d)",
                                LOCK_WAIT_SECONDS));
    WEIR_TRY(mysql_client_expect_value(d->client, &granted, err));
    if (!weir_bytes_equal(granted, weir_bytes_of("1")))
        return weir_fail(err, WEIR_UNAVAILABLE, "could not change it: another client has been doing so for %d s",
                         LOCK_WAIT_SECONDS);
    WEIR_TRY(dinky_make_tables(d, err));
    WEIR_TRY(mysql_client_query(d->client, err, "BEGIN"));
    d->in_transaction = true;
    const char *ids;
    WEIR_TRY(find_ids(d, DINKY_DEFAULT_DATABASE, NULL, &ids, err));
    return ids ? WEIR_OK : dinky_write(d, NULL, &(weir_entry){.database = DINKY_DEFAULT_DATABASE, .comment = ""}, err);
}

weir_status dinky_commit(void *catalog, weir_error *err) {
    dinky *d = catalog;
    d->in_transaction = false;
    return mysql_client_query(d->client, err, "COMMIT; DO RELEASE_LOCK(CONCAT('weir catalog ', CRC32(DATABASE())))");
}

static const char *kind_of(const weir_entry *entry) {
    return entry->name ? "table" : "database";
}

static weir_status delete_parts(dinky *d, const weir_entry *entry, const char *ids, weir_error *err) {
    const char *kind = kind_of(entry);
    WEIR_TRY(
        mysql_client_query(d->client, err, "DELETE FROM metadata_%s_property WHERE %s_id IN (%s)", kind, kind, ids));
    return entry->name ? mysql_client_query(d->client, err, "DELETE FROM metadata_column WHERE table_id IN (%s)", ids)
                       : WEIR_OK;
}

static weir_status delete_row(dinky *d, const weir_entry *entry, const char *ids, weir_error *err) {
    if (!entry->name)
        WEIR_TRY(mysql_client_query(d->client, err, "DELETE FROM metadata_function WHERE database_id IN (%s)", ids));
    return mysql_client_query(d->client, err, "DELETE FROM metadata_%s WHERE id IN (%s)", kind_of(entry), ids);
}

static weir_status insert_row(dinky *d, const weir_entry *entry, weir_error *err) {
    if (!entry->name)
        return mysql_client_query(d->client, err,
                                  "INSERT INTO metadata_database (database_name, description) VALUES (%s, %s)",
                                  quoted(d, entry->database), quoted(d, entry->comment));
    const char *ids;
    WEIR_TRY(find_ids(d, entry->database, NULL, &ids, err));
    if (!ids) return weir_fail(err, WEIR_INVALID, "database '%s' has been dropped", entry->database);
    return mysql_client_query(
        d->client, err,
        "INSERT INTO metadata_table (table_name, table_type, database_id, description) VALUES (%s, '%s', %ld, %s)",
        quoted(d, entry->name), entry->is_view ? "VIEW" : "TABLE", strtol(ids, NULL, 10), quoted(d, entry->comment));
}

static weir_status update_row(dinky *d, const weir_entry *entry, const char *ids, weir_error *err) {
    const char *kind = kind_of(entry);
    return mysql_client_query(
        d->client, err, "UPDATE metadata_%s SET %s_name = %s, description = %s, update_time = NOW() WHERE id IN (%s)",
        kind, kind, quoted(d, entry->name ? entry->name : entry->database), quoted(d, entry->comment), ids);
}

static weir_status insert_rows(dinky *d, const char *head, weir_buffer *rows, weir_error *err) {
    const char *text = arena_take(&d->memory, rows);
    return *text ? mysql_client_query(d->client, err, "INSERT INTO %s VALUES %s", head, text + 1) : WEIR_OK;
}

static void add_property(dinky *d, weir_buffer *rows, long id, const char *key, const char *value) {
    if (value) weir_buffer_printf(rows, ",(%ld, %s, %s)", id, quoted(d, key), quoted(d, value));
}

static weir_status insert_parts(dinky *d, const weir_entry *entry, long id, weir_error *err) {
    weir_buffer rows = {0};
    for (uint32_t i = 0; i < entry->property_count; i++)
        add_property(d, &rows, id, entry->properties[i].key, entry->properties[i].value);
    add_property(d, &rows, id, DINKY_QUERY, entry->query);
    add_property(d, &rows, id, DINKY_EXPANDED_QUERY, entry->expanded_query);
    WEIR_TRY(insert_rows(
        d, arena_format(&d->memory, "metadata_%s_property (%s_id, `key`, `value`)", kind_of(entry), kind_of(entry)),
        &rows, err));
    for (const weir_view_column *c = entry->columns; c < entry->columns + entry->column_count; c++)
        weir_buffer_printf(&rows, ",(%ld, %s, 'physical', %s, %s)", id, quoted(d, c->name), quoted(d, c->type),
                           quoted(d, c->comment ? c->comment : ""));
    return insert_rows(d, "metadata_column (table_id, column_name, column_type, data_type, description)", &rows, err);
}

weir_status dinky_write(void *catalog, const weir_entry *before, const weir_entry *after, weir_error *err) {
    dinky *d = catalog;
    const char *ids = NULL;
    if (before) WEIR_TRY(find_ids(d, before->database, before->name, &ids, err));
    if (ids) WEIR_TRY(delete_parts(d, before, ids, err));
    if (!after) return ids ? delete_row(d, before, ids, err) : WEIR_OK;
    WEIR_TRY(ids ? update_row(d, after, ids, err) : insert_row(d, after, err));
    return insert_parts(d, after, ids ? strtol(ids, NULL, 10) : (long)mysql_insert_id(d->client->handle), err);
}
