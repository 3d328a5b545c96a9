#include "connectors/mysql/splitter.h"

#include "connectors/mysql/scan.h"

/* Counting rows off the index costs the server about half as much as reading them. Where an integer key has just proved
 * dense, the next ranges are instead `rows` values wide: never too large, and after a gap only a few are empty. */
enum { GUESSES_PER_COUNT = 16, MAX_VALUES_PER_ROW = 2 };

typedef struct {
    const mysql_table *table;
    arena *memory;
    const mysql_value *key;
} found_key;

static weir_status keep_key(void *user, const mysql_value *row, weir_error *err) {
    (void)err;
    found_key *found = user;
    found->key = mysql_key_of(found->table, row, found->memory);
    return WEIR_OK;
}

static weir_status count_off(mysql_splitter *splitter, const mysql_value *start, arena *memory, const mysql_value **end,
                             weir_error *err) {
    const mysql_table *table = splitter->table;
    WEIR_TRY(mysql_client_connect(splitter->client, err));
    uint32_t *columns = weir_alloc(table->key_count, sizeof *columns);
    for (uint32_t i = 0; i < table->key_count; i++) columns[i] = table->key[i].column;
    mysql_scan_request request = {table, {columns, table->key_count}, {.start = start}, splitter->rows};
    found_key found = {table, memory, NULL};
    weir_status status = mysql_scan(splitter->client, &request, keep_key, &found, err);
    free(columns);
    *end = found.key;
    return status;
}

static bool is_dense(const mysql_splitter *splitter, mysql_key_range range) {
    const mysql_table *table = splitter->table;
    const mysql_column *column = &table->columns[table->key[0].column];
    if (!mysql_table_key_is_unique(table)) return false;
    if (table->key_count != 1 || table->key[0].descending || column->kind != MYSQL_KIND_INTEGER) return false;
    return range.start && range.end &&
           mysql_value_number(column, range.end) - mysql_value_number(column, range.start) <=
               (weir_decimal)splitter->rows * MAX_VALUES_PER_ROW;
}

/* NULL if the end would not fit in 64 bits. */
static const mysql_value *guess(const mysql_splitter *splitter, const mysql_value *start, arena *memory) {
    const mysql_column *column = &splitter->table->columns[splitter->table->key[0].column];
    weir_decimal number = mysql_value_number(column, start) + splitter->rows;
    if (number > (column->is_unsigned ? (weir_decimal)UINT64_MAX : INT64_MAX)) return NULL;
    mysql_value *end = arena_alloc(memory, 1, sizeof *end);
    end->integer = (int64_t)(uint64_t)number;
    return end;
}

weir_status mysql_splitter_next(mysql_splitter *splitter, const mysql_value *start, arena *memory,
                                const mysql_value **end, weir_error *err) {
    if (splitter->guesses_left) {
        splitter->guesses_left--;
        *end = guess(splitter, start, memory);
        return WEIR_OK;
    }
    WEIR_TRY(count_off(splitter, start, memory, end, err));
    if (is_dense(splitter, (mysql_key_range){start, *end})) splitter->guesses_left = GUESSES_PER_COUNT;
    return WEIR_OK;
}
