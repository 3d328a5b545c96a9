#include "connectors/mysql/scan.h"

#include <errmsg.h>
#include <inttypes.h>

#include "connectors/mysql/quote.h"
#include "connectors/mysql/wire.h"

enum { NULL_BITMAP_OFFSET = 2 };

static int64_t read_datetime(wire *in, mysql_kind kind) {
    wire parts = {.rest = wire_string(in)}; /* the parts that are zero are left off its end */
    mysql_datetime t;
    t.date.year = (int32_t)wire_uint(&parts, 2);
    t.date.month = (int32_t)wire_uint(&parts, 1);
    t.date.day = (int32_t)wire_uint(&parts, 1);
    t.hour = (int32_t)wire_uint(&parts, 1);
    t.minute = (int32_t)wire_uint(&parts, 1);
    t.second = (int32_t)wire_uint(&parts, 1);
    t.micros = (int32_t)(wire_uint(&parts, 4) & 0xFFFFFF);
    if (t.date.year > 9999) in->failed = true;
    if (in->failed) return 0;
    if (kind != MYSQL_KIND_TIMESTAMP) return mysql_datetime_pack(t);
    if (!weir_date_is_valid(t.date)) return 0;
    return (int64_t)weir_date_to_days(t.date) * WEIR_SECONDS_PER_DAY * MYSQL_MICROS_PER_SECOND +
           mysql_datetime_micros_of_day(t);
}

static int64_t read_time(wire *in) {
    wire parts = {.rest = wire_string(in)};
    bool negative = wire_uint(&parts, 1);
    mysql_datetime t = {.hour = (int32_t)(wire_uint(&parts, 4) & 0xFFFF) * 24};
    t.hour += (int32_t)wire_uint(&parts, 1);
    t.minute = (int32_t)wire_uint(&parts, 1);
    t.second = (int32_t)wire_uint(&parts, 1);
    t.micros = (int32_t)wire_uint(&parts, 4);
    return negative ? -mysql_datetime_micros_of_day(t) : mysql_datetime_micros_of_day(t);
}

static void read_value(wire *in, enum enum_field_types type, const mysql_column *column, mysql_value *value) {
    switch (type) {
    case MYSQL_TYPE_TINY: value->integer = wire_int(in, 1, column->is_unsigned); break;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR: value->integer = wire_int(in, 2, column->is_unsigned); break;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG: value->integer = wire_int(in, 4, column->is_unsigned); break;
    case MYSQL_TYPE_LONGLONG: value->integer = wire_int(in, 8, column->is_unsigned); break;
    case MYSQL_TYPE_FLOAT: value->real = wire_real(in, 4); break;
    case MYSQL_TYPE_DOUBLE: value->real = wire_real(in, 8); break;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP: value->integer = read_datetime(in, column->kind); break;
    case MYSQL_TYPE_TIME: value->integer = read_time(in); break;
    case MYSQL_TYPE_NEWDECIMAL: value->bytes = mysql_decimal_trim(wire_string(in)); break;
    default: value->bytes = wire_string(in);
    }
}

static bool decode_row(const mysql_cursor *cursor) {
    const MYSQL_FIELD *fields = mariadb_stmt_fetch_fields(cursor->statement);
    mysql_value *row = cursor->row;
    wire in = {.rest = cursor->packet};
    bool is_row = wire_uint(&in, 1) == 0;
    weir_bytes nulls = wire_bytes(&in, (cursor->columns.count + NULL_BITMAP_OFFSET + 7) / 8);
    if (!is_row || in.failed) return false;
    for (uint32_t i = 0; i < cursor->columns.count; i++) {
        uint32_t column = cursor->columns.columns[i];
        row[column].null = wire_bit(nulls, i + NULL_BITMAP_OFFSET);
        if (!row[column].null) read_value(&in, fields[i].type, &cursor->table->columns[column], &row[column]);
    }
    return !in.failed && in.rest.size == 0;
}

static bool carries(enum enum_field_types type, mysql_kind kind) {
    switch (type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG: return kind >= MYSQL_KIND_INTEGER && kind <= MYSQL_KIND_SET;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE: return kind == MYSQL_KIND_REAL;
    case MYSQL_TYPE_DATE: return kind == MYSQL_KIND_DATE;
    case MYSQL_TYPE_DATETIME: return kind == MYSQL_KIND_DATETIME;
    case MYSQL_TYPE_TIMESTAMP: return kind == MYSQL_KIND_TIMESTAMP;
    case MYSQL_TYPE_TIME: return kind == MYSQL_KIND_TIME;
    case MYSQL_TYPE_NEWDECIMAL: return kind == MYSQL_KIND_DECIMAL;
    default: return kind == MYSQL_KIND_TEXT || kind == MYSQL_KIND_BINARY;
    }
}

static weir_status check_fields(const mysql_cursor *cursor, weir_error *err) {
    const MYSQL_FIELD *fields = mariadb_stmt_fetch_fields(cursor->statement);
    for (uint32_t i = 0; i < cursor->columns.count; i++) {
        const mysql_column *column = &cursor->table->columns[cursor->columns.columns[i]];
        if (i < mysql_stmt_field_count(cursor->statement) && carries(fields[i].type, column->kind)) continue;
        return weir_fail(err, WEIR_INVALID, "column \"%s\" of table %s is no longer of type %s", column->name,
                         cursor->table->sql, column->type);
    }
    return WEIR_OK;
}

weir_status mysql_cursor_open(mysql_cursor *cursor, mysql_client *client, const mysql_table *table, weir_key columns,
                              const char *rest, weir_error *err) {
    *cursor = (mysql_cursor){
        .client = client, .table = table, .columns = columns, .statement = mysql_stmt_init(client->handle)};
    MYSQL_STMT *statement = cursor->statement;
    if (!statement) return mysql_client_fail(client, CR_OUT_OF_MEMORY, "out of memory", err);
    cursor->row = weir_alloc(table->column_count, sizeof *cursor->row);
    weir_buffer sql = {0};
    for (uint32_t i = 0; i < columns.count; i++)
        weir_buffer_printf(&sql, "%s %s", i ? "," : "SELECT", table->columns[columns.columns[i]].sql);
    weir_buffer_printf(&sql, " FROM %s%s", table->sql, rest);
    bool failed = mysql_stmt_prepare(statement, (const char *)sql.data, sql.size) || mysql_stmt_execute(statement);
    weir_buffer_free(&sql);
    if (failed) return mysql_client_fail(client, mysql_stmt_errno(statement), mysql_stmt_error(statement), err);
    return check_fields(cursor, err);
}

/* Past the library's fetch, which would copy each value into a buffer that must first be made large enough. */
weir_status mysql_cursor_next(mysql_cursor *cursor, weir_error *err) {
    WEIR_TRY(mysql_client_read_packet(cursor->client, &cursor->packet, err));
    cursor->ended = cursor->packet.size == 0;
    if (cursor->ended || decode_row(cursor)) return WEIR_OK;
    return mysql_client_fail(cursor->client, CR_MALFORMED_PACKET, "a row arrived damaged", err);
}

void mysql_cursor_close(mysql_cursor *cursor) {
    if (!cursor->statement) return;
    if (cursor->ended)
        cursor->client->handle->status = MYSQL_STATUS_READY; /* the library does not know that the rows were read */
    else
        mysql_client_close(cursor->client);
    mysql_stmt_close(cursor->statement);
    free(cursor->row);
    *cursor = (mysql_cursor){0};
}

static void write_range(weir_buffer *sql, const mysql_scan_request *request) {
    const mysql_table *table = request->table;
    arena scratch = {0};
    bool unique = mysql_table_key_is_unique(table);
    if (unique) weir_buffer_printf(sql, " FORCE INDEX (%s)", mysql_quote_name(&scratch, table->key_name));
    weir_buffer_append_text(sql, " WHERE ");
    /* Where keys repeat, counting begins behind the start, or the row that it finds could have the same key. */
    if (unique || !request->skip)
        mysql_key_write_condition(sql, table, request->range);
    else if (request->range.start)
        mysql_key_write_bound(sql, table, request->range.start, true, false);
    else
        weir_buffer_printf(sql, "%s IS NOT NULL", mysql_quote_name(&scratch, table->columns[table->key->column].name));
    arena_release(&scratch);
    if (!request->skip) return;
    mysql_key_write_order(sql, table, false);
    weir_buffer_printf(sql, " LIMIT 1 OFFSET %" PRIu64, request->skip);
}

weir_status mysql_scan(mysql_client *client, const mysql_scan_request *request, mysql_row_handler *handle, void *user,
                       weir_error *err) {
    weir_buffer rest = {0};
    write_range(&rest, request);
    mysql_cursor cursor;
    weir_status status =
        mysql_cursor_open(&cursor, client, request->table, request->columns, weir_buffer_text(&rest), err);
    weir_buffer_free(&rest);
    while (status == WEIR_OK && (status = mysql_cursor_next(&cursor, err)) == WEIR_OK && !cursor.ended)
        status = handle(user, cursor.row, err);
    mysql_cursor_close(&cursor);
    return status;
}
