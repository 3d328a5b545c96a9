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

enum { COLUMN_NAME, COLUMN_TYPE, COLUMN_CHARSET, COLUMN_COLLATION, COLUMN_POSITION, COLUMN_NULLABLE, COLUMN_EXTRA };

static weir_status query_columns(const mysql_table *table, mysql_client *client, weir_error *err) {
    return query_about(table, client,
                       "SELECT COLUMN_NAME, COLUMN_TYPE, IFNULL(CHARACTER_SET_NAME, ''), IFNULL(COLLATION_NAME, ''), "
                       "ORDINAL_POSITION, IS_NULLABLE, IFNULL(EXTRA, '') FROM information_schema.COLUMNS",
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
        column->not_null = strcmp(row[COLUMN_NULLABLE], "NO") == 0;
        column->generated =
            strstr(row[COLUMN_EXTRA], "VIRTUAL GENERATED") || strstr(row[COLUMN_EXTRA], "STORED GENERATED");
        column->auto_increments = strstr(row[COLUMN_EXTRA], "auto_increment");
        mysql_column_describe(column, memory);
        table->hides_columns |= strtoul(row[COLUMN_POSITION], NULL, 10) != table->column_count;
    }
    return WEIR_OK;
}

weir_status mysql_table_complete(mysql_table *table, mysql_client *client, arena *memory, weir_error *err) {
    if (table->hides_columns) {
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

enum { INDEX_NAME, INDEX_COLUMN, INDEX_DESCENDING, INDEX_ORDERS, INDEX_PREFIX };

weir_status mysql_table_load_indexes(const mysql_table *table, mysql_client *client, arena *memory,
                                     mysql_index **indexes, uint32_t *count, weir_error *err) {
    WEIR_TRY(query_about(table, client,
                         "SELECT INDEX_NAME, IFNULL(COLUMN_NAME, ''), COLLATION <=> 'D', "
                         "NULLABLE = '' AND INDEX_TYPE = 'BTREE', SUB_PART FROM information_schema.STATISTICS",
                         "AND NON_UNIQUE = 0 ORDER BY INDEX_NAME <> 'PRIMARY', BINARY INDEX_NAME, SEQ_IN_INDEX", err));
    mysql_index *index = *indexes = NULL;
    *count = 0;
    for (MYSQL_ROW row; (row = mysql_client_row(client));) {
        if (!index || strcmp(row[INDEX_NAME], index->name) != 0) {
            index = ARENA_PUSH(memory, *indexes, *count);
            *index = (mysql_index){.name = arena_strdup(memory, row[INDEX_NAME]), .orders = true};
        }
        int32_t column = mysql_table_find(table, row[INDEX_COLUMN]);
        index->has_expression |= column < 0;
        index->has_prefix |= row[INDEX_PREFIX] != NULL;
        index->orders &= column >= 0 && row[INDEX_ORDERS][0] == '1';
        *ARENA_PUSH(memory, index->parts, index->count) =
            (mysql_key_part){(uint32_t)column, row[INDEX_DESCENDING][0] == '1'};
    }
    return WEIR_OK;
}

void mysql_table_set_key(mysql_table *table, const mysql_index *index) {
    table->key_name = index->name;
    table->key = index->parts;
    table->key_count = index->count;
}

weir_status mysql_table_load_key(mysql_table *table, mysql_client *client, const weir_table *declared, arena *memory,
                                 weir_error *err) {
    mysql_index *indexes;
    uint32_t count;
    WEIR_TRY(mysql_table_load_indexes(table, client, memory, &indexes, &count, err));
    bool has_key = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!indexes[i].orders) continue;
        mysql_table_set_key(table, &indexes[i]);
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
