/* Dinky's tables, and how much their columns hold. */
#include <inttypes.h>

#include "connectors/catalogs/dinky.h"
#include "weir/text.h"

#define SHORT_TEXT 255
#define MEDIUMTEXT_BYTES 16777215
#define ID "id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, "
#define NEEDED " VARCHAR(255) NOT NULL, "
#define OPTIONAL " VARCHAR(255), "

static const struct {
    const char *name, *columns, *key;
} tables[] = {
    {"database", ID "database_name" NEEDED "description" OPTIONAL, ""},
    {"database_property", "`key`" NEEDED "`value`" OPTIONAL "database_id INT NOT NULL, ",
     ", PRIMARY KEY (`key`, database_id)"},
    {"table", ID "table_name" NEEDED "table_type" NEEDED "database_id INT NOT NULL, description" OPTIONAL,
     ", KEY (database_id, table_name)"},
    {"table_property", "`key`" NEEDED "`value` MEDIUMTEXT, table_id INT NOT NULL, ",
     ", PRIMARY KEY (`key`, table_id), KEY (table_id)"},
    {"column",
     "column_name" NEEDED "column_type" NEEDED "data_type" NEEDED "expr" OPTIONAL "description" NEEDED
     "table_id INT NOT NULL, `primary` BIT(1), ",
     ", PRIMARY KEY (table_id, column_name)"},
    {"function", ID "function_name" NEEDED "class_name" NEEDED "database_id INT NOT NULL, function_language" OPTIONAL,
     ""},
};

static bool has_table(const dinky *d, const char *name) {
    for (uint32_t i = 0; i < d->limit_count; i++)
        if (strcmp(d->limits[i].table, name) == 0) return true;
    return false;
}

weir_status dinky_look_at_tables(dinky *d, weir_error *err) {
    WEIR_TRY(mysql_client_query(
        d->client, err,
        "SELECT LOWER(SUBSTRING(TABLE_NAME, 10)), LOWER(COLUMN_NAME), CHARACTER_MAXIMUM_LENGTH, CHARACTER_OCTET_LENGTH "
        "FROM information_schema.COLUMNS "
        "WHERE TABLE_SCHEMA = DATABASE() AND LEFT(TABLE_NAME, 9) = 'metadata_' AND CHARACTER_OCTET_LENGTH > 0"));
    d->limits = NULL;
    d->limit_count = 0;
    for (MYSQL_ROW row; (row = mysql_client_row(d->client));)
        *ARENA_PUSH(&d->memory, d->limits, d->limit_count) =
            (dinky_limit){arena_strdup(&d->memory, row[0]), arena_strdup(&d->memory, row[1]),
                          strtoull(row[2], NULL, 10), strtoull(row[3], NULL, 10)};
    /* It is made last, and where it is, a missing one of the others is an error. */
    d->has_tables = has_table(d, "table");
    return WEIR_OK;
}

static weir_status make_table(dinky *d, size_t i, weir_error *err) {
    if (has_table(d, tables[i].name)) return WEIR_OK;
    return mysql_client_query(d->client, err,
                              "CREATE TABLE IF NOT EXISTS metadata_%s (%supdate_time DATETIME, create_time DATETIME "
                              "NOT NULL DEFAULT CURRENT_TIMESTAMP%s) "
                              "ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci ROW_FORMAT = DYNAMIC",
                              tables[i].name, tables[i].columns, tables[i].key);
}

weir_status dinky_make_tables(dinky *d, weir_error *err) {
    if (d->has_tables) return WEIR_OK;
    for (int is_last = 0; is_last < 2; is_last++)
        for (size_t i = 0; i < WEIR_COUNT(tables); i++)
            if ((strcmp(tables[i].name, "table") == 0) == is_last) WEIR_TRY(make_table(d, i, err));
    return dinky_look_at_tables(d, err);
}

static dinky_limit limit_of(const dinky *d, const char *table, const char *column) {
    for (const dinky_limit *limit = d->limits; limit < d->limits + d->limit_count; limit++)
        if (strcmp(limit->table, table) == 0 && strcmp(limit->column, column) == 0) return *limit;
    bool is_long = strcmp(table, "table_property") == 0 && strcmp(column, "value") == 0;
    return (dinky_limit){table, column, is_long ? MEDIUMTEXT_BYTES : SHORT_TEXT, MEDIUMTEXT_BYTES};
}

/* `what` and `name` say what the text is, which itself may be a password. */
static weir_status check_text(const dinky *d, const char *table, const char *column, const char *text, const char *what,
                              const char *name, weir_error *err) {
    dinky_limit limit = limit_of(d, table, column);
    size_t length = text ? weir_utf8_length(weir_bytes_of(text)) : 0;
    if (!text || (length <= limit.characters && strlen(text) <= limit.bytes)) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0},
                   "%s '%.100s' is too long: it has %zu characters, and metadata_%s.%s holds %" PRIu64, what, name,
                   length, table, column, limit.characters);
    if (strcmp(column, "value") == 0 && limit.bytes < MEDIUMTEXT_BYTES)
        weir_hint(err,
                  "Shorten it, or run ALTER TABLE metadata_%s MODIFY `value` MEDIUMTEXT in the catalog's database.",
                  table);
    else
        weir_hint(err, "Shorten it, or make the table or view TEMPORARY.");
    return WEIR_INVALID;
}

weir_status dinky_check(void *catalog, const weir_entry *entry, weir_error *err) {
    const dinky *d = catalog;
    const char *name = entry->name ? entry->name : entry->database, *table = entry->name ? "table" : "database";
    const char *properties = entry->name ? "table_property" : "database_property";
    WEIR_TRY(check_text(d, table, entry->name ? "table_name" : "database_name", name, "the name", name, err));
    WEIR_TRY(check_text(d, table, "description", entry->comment, "the comment of", name, err));
    for (const weir_property *p = entry->properties; p < entry->properties + entry->property_count; p++) {
        weir_status status = check_text(d, properties, "key", p->key, "the name of property", p->key, err);
        if (status == WEIR_OK) status = check_text(d, properties, "value", p->value, "property", p->key, err);
        if (status != WEIR_OK) err->pos = p->key_pos;
        WEIR_TRY(status);
    }
    WEIR_TRY(check_text(d, properties, "value", entry->query, "the query of", name, err));
    WEIR_TRY(check_text(d, properties, "value", entry->expanded_query, "the expanded query of", name, err));
    for (const weir_view_column *c = entry->columns; c < entry->columns + entry->column_count; c++) {
        WEIR_TRY(check_text(d, "column", "column_name", c->name, "the name", c->name, err));
        WEIR_TRY(check_text(d, "column", "data_type", c->type, "the type of column", c->name, err));
    }
    return WEIR_OK;
}
