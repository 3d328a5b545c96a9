#include "connectors/mysql_cdc/rows.h"

#include "common/digits.h"
#include "connectors/mysql/wire.h"

/* For one value in one row: a DECIMAL's text, or the longest BINARY. */
enum { ROOM_BYTES = 256 };

void binlog_rows_init(binlog_rows *rows, const mysql_table *table, weir_key needed) {
    *rows = (binlog_rows){.table = table};
    rows->values = arena_alloc(&rows->memory, 2 * (size_t)table->column_count, sizeof *rows->values);
    rows->rooms = arena_alloc(&rows->memory, table->column_count, sizeof *rows->rooms);
    for (uint32_t i = 0; i < needed.count; i++)
        rows->rooms[needed.columns[i]] = arena_alloc(&rows->memory, 2, ROOM_BYTES);
}

void binlog_rows_free(binlog_rows *rows) {
    binlog_layout_free(&rows->layout);
    weir_buffer_free(&rows->inflated);
    arena_release(&rows->memory);
}

bool binlog_is_rows_event(binlog_event_type type) {
    return (type >= BINLOG_WRITE_ROWS && type <= BINLOG_DELETE_ROWS) ||
           (type >= BINLOG_WRITE_ROWS_COMPRESSED && type <= BINLOG_DELETE_ROWS_COMPRESSED);
}

static uint8_t *write_digits(uint8_t *out, wire *in, uint32_t count) {
    if (count) digits_write(out, wire_big_endian(in, binlog_decimal_size(count)), (int)count);
    return out + count;
}

/* The top bit is set for a number that is not negative, and a negative one has all its bits inverted. */
static weir_bytes read_decimal(weir_bytes stored, binlog_field field, uint8_t *room) {
    uint8_t plain[32] = {0}, mask = stored.data[0] & 0x80 ? 0 : 0xFF;
    for (size_t i = 0; i < stored.size; i++) plain[i] = stored.data[i] ^ mask;
    plain[0] ^= 0x80;
    wire in = {.rest = {plain, stored.size}};
    uint32_t whole = field.digits - field.fraction;
    uint8_t *start = room + 1, *at = start;
    *at++ = '0';
    at = write_digits(at, &in, whole % 9);
    for (uint32_t i = 0; i < whole / 9; i++) at = write_digits(at, &in, 9);
    if (field.fraction) *at++ = '.';
    for (uint32_t i = 0; i < field.fraction / 9U; i++) at = write_digits(at, &in, 9);
    at = write_digits(at, &in, field.fraction % 9);
    start = at - mysql_decimal_trim((weir_bytes){start, (size_t)(at - start)}).size;
    if (mask) *--start = '-';
    return (weir_bytes){start, (size_t)(at - start)};
}

/* A fraction takes a byte for each two digits. */
static int64_t micros_of(uint64_t fraction, size_t size) {
    return (int64_t)fraction * (size == 1 ? 10000 : size == 2 ? 100 : 1);
}

static int64_t read_micros(wire *in) {
    size_t size = in->rest.size;
    return micros_of(wire_big_endian(in, size), size) % MYSQL_MICROS_PER_SECOND;
}

/* Clock and fraction together are one number, with an offset that makes it sort as bytes. */
static int64_t read_time(wire *in) {
    size_t size = in->rest.size, fraction_bits = 8 * (size - 3);
    int64_t number = (int64_t)wire_big_endian(in, size) - ((int64_t)0x800000 << fraction_bits);
    uint64_t magnitude = (uint64_t)llabs(number), clock = magnitude >> fraction_bits;
    mysql_datetime parts = {.hour = (int32_t)(clock >> 12), .minute = clock >> 6 & 63, .second = clock & 63};
    int64_t micros = mysql_datetime_micros_of_day(parts) + micros_of(magnitude - (clock << fraction_bits), size - 3);
    return number < 0 ? -micros : micros;
}

static int64_t read_integer(wire *in, const mysql_column *column) {
    size_t size = in->rest.size;
    int64_t whole;
    switch (column->kind) {
    case MYSQL_KIND_BIT: return (int64_t)wire_big_endian(in, size);
    case MYSQL_KIND_TIME: return read_time(in);
    case MYSQL_KIND_YEAR: whole = wire_int(in, 1, true); return whole ? 1900 + whole : 0;
    case MYSQL_KIND_DATE:
        whole = wire_int(in, 3, true);
        return mysql_datetime_pack((mysql_datetime){.date = {(int32_t)(whole >> 9), whole >> 5 & 15, whole & 31}});
    case MYSQL_KIND_DATETIME:
        whole = (int64_t)(wire_big_endian(in, 5) & 0x7FFFFFFFFF);
        return whole << 24 | read_micros(in);
    case MYSQL_KIND_TIMESTAMP:
        whole = (int64_t)wire_big_endian(in, 4);
        return whole * MYSQL_MICROS_PER_SECOND + read_micros(in);
    default: return wire_int(in, size, column->is_unsigned);
    }
}

/* The log leaves the zero bytes off the end of a BINARY. */
static weir_bytes read_binary(weir_bytes stored, const mysql_column *column, uint8_t *room) {
    if (column->storage != MYSQL_TYPE_STRING || stored.size >= column->length || column->length > ROOM_BYTES)
        return stored;
    memcpy(room, stored.data, stored.size);
    memset(room + stored.size, 0, column->length - stored.size);
    return (weir_bytes){room, column->length};
}

static void read_value(weir_bytes stored, binlog_field field, const mysql_column *column, uint8_t *room,
                       mysql_value *value) {
    wire in = {.rest = stored};
    switch (column->kind) {
    case MYSQL_KIND_OTHER: break;
    case MYSQL_KIND_TEXT: value->bytes = stored; break;
    case MYSQL_KIND_BINARY: value->bytes = read_binary(stored, column, room); break;
    case MYSQL_KIND_DECIMAL: value->bytes = read_decimal(stored, field, room); break;
    case MYSQL_KIND_REAL: value->real = wire_real(&in, stored.size); break;
    default: value->integer = read_integer(&in, column);
    }
}

/* Which columns the rows on one side of an event hold, and where such a row is decoded to. */
typedef struct {
    weir_bytes present;
    uint32_t present_count;
    mysql_value *row;
    size_t room_offset;
} row_image;

static uint8_t *room_for(const binlog_rows *rows, uint32_t column) {
    return column < rows->table->column_count ? rows->rooms[column] : NULL;
}

static void read_row(const binlog_rows *rows, const row_image *image, wire *in) {
    weir_bytes nulls = wire_bytes(in, (image->present_count + 7) / 8);
    for (uint32_t i = 0, seen = 0; i < rows->layout.count && !in->failed; i++) {
        if (!wire_bit(image->present, i)) continue;
        uint8_t *room = room_for(rows, i);
        bool null = wire_bit(nulls, seen++);
        if (room) image->row[i].null = null;
        if (null) continue;
        binlog_field field = rows->layout.fields[i];
        weir_bytes stored = wire_bytes(in, field.counted ? wire_uint(in, field.size) : field.size);
        if (room && !in->failed)
            read_value(stored, field, &rows->table->columns[i], room + image->room_offset, &image->row[i]);
    }
}

static weir_status read_image(const binlog_rows *rows, wire *in, size_t side, row_image *image, weir_error *err) {
    *image = (row_image){.present = wire_bytes(in, (rows->layout.count + 7) / 8),
                         .row = rows->values + side * rows->table->column_count,
                         .room_offset = side * ROOM_BYTES};
    if (in->failed) return binlog_event_malformed("a row event", err);
    for (uint32_t i = 0; i < rows->layout.count; i++) {
        if (wire_bit(image->present, i)) {
            image->present_count++;
        } else if (room_for(rows, i)) {
            weir_error_set(err, (weir_sql_pos){0},
                           "a change was logged without column \"%s\", because binlog_row_image was not FULL",
                           rows->table->columns[i].name);
            return binlog_hint_start_anew(err, "Keep binlog_row_image = FULL in every session that writes the table.");
        }
    }
    return image->present_count ? WEIR_OK : binlog_event_malformed("a row event", err);
}

weir_status binlog_rows_decode(binlog_rows *rows, binlog_event_type type, weir_bytes body, binlog_position position,
                               binlog_listener listener, weir_error *err) {
    bool compressed = type >= BINLOG_WRITE_ROWS_COMPRESSED;
    if (compressed) type = type - BINLOG_WRITE_ROWS_COMPRESSED + BINLOG_WRITE_ROWS;
    wire in = {.rest = body};
    wire_bytes(&in, BINLOG_TABLE_ID_BYTES + 2); /* and the flags */
    if (wire_length(&in) != rows->layout.count) return binlog_event_malformed("a row event", err);
    row_image before = {0}, after = {0};
    if (type != BINLOG_WRITE_ROWS) WEIR_TRY(read_image(rows, &in, 0, &before, err));
    if (type != BINLOG_DELETE_ROWS) WEIR_TRY(read_image(rows, &in, 1, &after, err));
    if (compressed) WEIR_TRY(binlog_event_inflate(&in.rest, &rows->inflated, err));

    binlog_change change = {before.row, after.row, position};
    while (in.rest.size) {
        if (before.row) read_row(rows, &before, &in);
        if (after.row) read_row(rows, &after, &in);
        if (in.failed) return binlog_event_malformed("a row event", err);
        WEIR_TRY(listener.handle(listener.user, &change, err));
    }
    return WEIR_OK;
}
