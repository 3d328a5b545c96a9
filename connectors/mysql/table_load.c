/* Reads a table's definition from information_schema. */
#include "connectors/mysql/table.h"

#include "connectors/mysql/quote.h"

static weir_status query_about(const mysql_table *table, mysql_client *client, const char *select, const char *rest,
                               weir_error *err) {
    arena scratch = {0};
    weir_status status =
        mysql_client_query(client, err, "%s WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s %s", select,
                           mysql_quote_text(&scratch, table->database), mysql_quote_text(&scratch, table->name), rest);
    arena_release(&scratch);
    return status;
}

enum { COLUMN_NAME, COLUMN_TYPE, COLUMN_CHARSET, COLUMN_COLLATION, COLUMN_POSITION };

static weir_status query_columns(const mysql_table *table, mysql_client *client, weir_error *err) {
    return query_about(table, client,
                       "SELECT COLUMN_NAME, COLUMN_TYPE, IFNULL(CHARACTER_SET_NAME, ''), IFNULL(COLLATION_NAME, ''), "
                       "ORDINAL_POSITION FROM information_schema.COLUMNS",
                       "ORDER BY ORDINAL_POSITION", err);
}

/* information_schema shows a question mark for each character above U+FFFF. A variable of the column's type does not.
 */
static weir_status load_doubtful_labels(const mysql_table *table, mysql_column *column, mysql_client *client,
                                        arena *memory, weir_error *err) {
    for (uint32_t i = 0; i < column->label_count; i++) {
        weir_bytes *label = &column->labels[i];
        if (!memchr(label->data, '?', label->size)) continue;
        unsigned long long number = column->kind == MYSQL_KIND_ENUM ? i + 1 : 1ULL << i;
        WEIR_TRY(mysql_client_query(client, err,
                                    "BEGIN NOT ATOMIC DECLARE v TYPE OF %s.%s DEFAULT %llu; "
                                    "SELECT CONVERT(v USING utf8mb4); END",
                                    table->sql, mysql_quote_name(memory, column->name), number));
        WEIR_TRY(mysql_client_expect_value(client, label, err));
        label->data = arena_copy(memory, label->data, label->size);
    }
    return WEIR_OK;
}

weir_status mysql_table_load_columns(mysql_table *table, mysql_client *client, arena *memory, weir_error *err) {
    WEIR_TRY(query_columns(table, client, err));
    for (MYSQL_ROW row; (row = mysql_client_row(client));) {
        mysql_column *column = ARENA_PUSH(memory, table->columns, table->column_count);
        column->name = arena_strdup(memory, row[COLUMN_NAME]);
        column->type = arena_strdup(memory, row[COLUMN_TYPE]);
        column->charset = arena_strdup(memory, row[COLUMN_CHARSET]);
        column->collation = arena_strdup(memory, row[COLUMN_COLLATION]);
        mysql_column_describe(column, memory);
        if (strtoul(row[COLUMN_POSITION], NULL, 10) == table->column_count) continue;
        weir_error_set(err, (weir_sql_pos){0}, "cannot see every column of table %s", table->sql);
        weir_hint(err, "Grant SELECT on the whole table, not on some of its columns.");
        return WEIR_INVALID;
    }
    for (uint32_t i = 0; i < table->column_count; i++)
        WEIR_TRY(load_doubtful_labels(table, &table->columns[i], client, memory, err));
    return WEIR_OK;
}

weir_status mysql_table_find_change(const mysql_table *table, mysql_client *client, const mysql_column **changed,
                                    weir_error *err) {
    WEIR_TRY(query_columns(table, client, err));
    *changed = NULL;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const mysql_column *column = &table->columns[i];
        MYSQL_ROW row = mysql_client_row(client);
        if (!row || strcmp(row[COLUMN_NAME], column->name) || strcmp(row[COLUMN_TYPE], column->type) ||
            strcmp(row[COLUMN_COLLATION], column->collation)) {
            *changed = column;
            break;
        }
    }
    return WEIR_OK;
}

enum { INDEX_NAME, INDEX_COLUMN, INDEX_DESCENDING, INDEX_USABLE };

/* Takes the rows of one index as the table's key, and returns whether it can serve. */
static bool read_index(mysql_table *table, mysql_client *client, MYSQL_ROW *row, arena *memory) {
    bool usable = true;
    table->key_name = arena_strdup(memory, (*row)[INDEX_NAME]);
    table->key = NULL;
    table->key_count = 0;
    for (; *row && strcmp((*row)[INDEX_NAME], table->key_name) == 0; *row = mysql_client_row(client)) {
        int32_t column = mysql_table_find(table, (*row)[INDEX_COLUMN]);
        usable = usable && column >= 0 && (*row)[INDEX_USABLE][0] == '1';
        *ARENA_PUSH(memory, table->key, table->key_count) =
            (mysql_key_part){(uint32_t)column, (*row)[INDEX_DESCENDING][0] == '1'};
    }
    return usable;
}

weir_status mysql_table_load_key(mysql_table *table, mysql_client *client, const weir_table *declared, arena *memory,
                                 weir_error *err) {
    WEIR_TRY(query_about(table, client,
                         "SELECT INDEX_NAME, IFNULL(COLUMN_NAME, ''), COLLATION <=> 'D', "
                         "NULLABLE = '' AND INDEX_TYPE = 'BTREE' FROM information_schema.STATISTICS",
                         "AND NON_UNIQUE = 0 ORDER BY INDEX_NAME <> 'PRIMARY', BINARY INDEX_NAME, SEQ_IN_INDEX", err));
    bool has_key = false;
    for (MYSQL_ROW row = mysql_client_row(client); row;) {
        if (!read_index(table, client, &row, memory)) continue;
        if (mysql_table_key_is_declared(table, declared)) return WEIR_OK;
        has_key = true;
    }
    if (has_key) {
        weir_error_set(err, declared->pos, "the primary key declared for \"%s\" is not unique in table %s",
                       declared->name, table->sql);
        weir_hint(err, "Declare the source's primary key, or the columns of a unique index that are all NOT NULL.");
    } else {
        weir_error_set(err, declared->pos, "cannot read table %s, which has no primary key", table->sql);
        weir_hint(err, "Add a primary key to the table at the source.");
    }
    return WEIR_INVALID;
}
