#include "connectors/mysql_cdc/rows.h"

#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/json.h"
#include "connectors/mysql_cdc/position.h"
#include "connectors/mysql_cdc/stored.h"

enum { OPTION_PARTIAL_JSON = 1, MAX_BINARY_BYTES = 255 };

static void free_rows(binlog_rows *rows) {
    for (size_t i = 0; i < 2 * (size_t)rows->capacity; i++) weir_buffer_free(&rows->rooms[i]);
    free(rows->rooms);
    free(rows->values);
    free(rows->needed);
}

weir_status binlog_rows_begin(binlog_rows *rows, const mysql_table *table, weir_key needed, weir_bytes columns,
                              weir_error *err) {
    WEIR_TRY(binlog_layout_read(&rows->layout, table, columns, err));
    if (rows->layout.count > rows->capacity) {
        free_rows(rows);
        rows->capacity = rows->layout.count;
        rows->needed = weir_alloc(rows->capacity, sizeof *rows->needed);
        rows->values = weir_alloc(2 * (size_t)rows->capacity, sizeof *rows->values);
        rows->rooms = weir_alloc(2 * (size_t)rows->capacity, sizeof *rows->rooms);
    }
    rows->table = table;
    for (uint32_t i = 0; i < rows->layout.count; i++) rows->needed[i] = false;
    for (uint32_t i = 0; i < needed.count; i++) rows->needed[needed.columns[i]] = true;
    return WEIR_OK;
}

void binlog_rows_free(binlog_rows *rows) {
    free_rows(rows);
    binlog_layout_free(&rows->layout);
    weir_buffer_free(&rows->inflated);
}

/* BINLOG_WRITE_ROWS, BINLOG_UPDATE_ROWS or BINLOG_DELETE_ROWS for any event of that meaning, and else 0. */
static int plain_type(binlog_event_type type) {
    static const binlog_event_type firsts[] = {BINLOG_WRITE_ROWS, BINLOG_WRITE_ROWS_V2, BINLOG_WRITE_ROWS_COMPRESSED};
    for (size_t i = 0; i < WEIR_COUNT(firsts); i++)
        if (type >= firsts[i] && type <= firsts[i] + 2) return (int)(BINLOG_WRITE_ROWS + type - firsts[i]);
    return type == BINLOG_PARTIAL_UPDATE_ROWS ? BINLOG_UPDATE_ROWS : 0;
}

bool binlog_is_rows_event(binlog_event_type type) {
    return plain_type(type) != 0;
}

/* The log leaves the zero bytes off the end of a BINARY. */
static weir_bytes pad(weir_bytes stored, size_t size, weir_buffer *room) {
    if (stored.size >= size || size > MAX_BINARY_BYTES) return stored;
    uint8_t *padded = memset(weir_buffer_reserve(room, size), 0, size);
    return (weir_bytes){memcpy(padded, stored.data, stored.size), size};
}

static bool read_bytes(const binlog_rows *rows, const binlog_field *field, const mysql_column *column,
                       weir_buffer *room, weir_bytes *bytes) {
    weir_error ignored;
    if (field->compressed && bytes->size && !scan_byte(bytes, 0))
        return binlog_event_inflate(bytes, room, &ignored) == WEIR_OK;
    if (column->form == MYSQL_FORM_JSON) {
        if (!binlog_json_format(room, *bytes, rows->writer.major_version >= 8)) return false;
        *bytes = weir_buffer_view(room);
    } else if (column->kind == MYSQL_KIND_BINARY) {
        if (column->storage == MYSQL_TYPE_STRING) *bytes = pad(*bytes, column->length, room);
    } else if (column->form != MYSQL_FORM_PLAIN) {
        uint8_t whole[16] = {0};
        memcpy(whole, bytes->data, WEIR_MIN(bytes->size, sizeof whole));
        stored_address(room, column->form, whole);
        *bytes = weir_buffer_view(room);
    }
    return true;
}

static bool read_value(const binlog_rows *rows, uint32_t index, weir_bytes stored, weir_buffer *room,
                       mysql_value *value) {
    const mysql_column *column = &rows->table->columns[index];
    const binlog_field *field = &rows->layout.fields[index];
    room->size = 0;
    switch (column->kind) {
    case MYSQL_KIND_OTHER: break;
    case MYSQL_KIND_TEXT:
    case MYSQL_KIND_BINARY: value->bytes = stored; return read_bytes(rows, field, column, room, &value->bytes);
    case MYSQL_KIND_DECIMAL: value->bytes = stored_decimal(stored, field->digits, field->fraction, room); break;
    case MYSQL_KIND_REAL: value->real = wire_real(&(wire){.rest = stored}, stored.size); break;
    default: value->integer = stored_integer(stored, column);
    }
    return true;
}

/* Which columns the rows on one side of an event hold, and where such a row is decoded to. */
typedef struct {
    weir_bytes present;
    uint32_t present_count;
    mysql_value *row;
    weir_buffer *rooms;
} row_image;

/* On copies, which the compiler can keep in registers while values are stored. */
static void read_row(const binlog_rows *rows, row_image image, wire *input) {
    wire in = *input;
    weir_bytes nulls = wire_bytes(&in, (image.present_count + 7) / 8);
    uint32_t count = in.failed ? 0 : rows->layout.count;
    bool is_whole = image.present_count == count;
    for (uint32_t i = 0, seen = 0; i < count; i++) {
        if (!is_whole && !wire_bit(image.present, i)) continue;
        if ((image.row[i].null = wire_bit(nulls, seen++))) continue;
        const binlog_field *field = &rows->layout.fields[i];
        weir_bytes stored = wire_bytes(&in, field->counted ? wire_uint(&in, field->size) : field->size);
        if (rows->needed[i] && !in.failed) in.failed = !read_value(rows, i, stored, &image.rooms[i], &image.row[i]);
        if (in.failed) break;
    }
    *input = in;
}

static weir_status read_image(const binlog_rows *rows, wire *in, size_t side, row_image *image, weir_error *err) {
    *image = (row_image){.present = wire_bytes(in, (rows->layout.count + 7) / 8),
                         .row = rows->values + side * rows->capacity,
                         .rooms = rows->rooms + side * rows->capacity};
    if (in->failed) return binlog_event_malformed("a row event", err);
    for (uint32_t i = 0; i < rows->layout.count; i++) {
        if (wire_bit(image->present, i)) {
            image->present_count++;
        } else if (rows->needed[i]) {
            weir_error_set(err, (weir_sql_pos){0},
                           "a change was logged without column \"%s\", because binlog_row_image was not FULL",
                           rows->table->columns[i].name);
            return binlog_hint_start_anew(err, "Keep binlog_row_image = FULL in every session that writes the table.");
        }
    }
    return image->present_count ? WEIR_OK : binlog_event_malformed("a row event", err);
}

/* Before the new row of such an event, a bit for each JSON column says whether it holds only differences. */
static weir_status refuse_partial_json(const binlog_rows *rows, wire *in, weir_error *err) {
    if (!(wire_length(in) & OPTION_PARTIAL_JSON)) return WEIR_OK;
    for (uint64_t i = 0, seen = 0, bits = 0; i < rows->layout.count; i++) {
        if (rows->layout.fields[i].type != MYSQL_TYPE_JSON) continue;
        bits = seen++ % 8 ? bits >> 1 : wire_uint(in, 1);
        if (!(bits & 1) || !rows->needed[i]) continue;
        weir_error_set(
            err, (weir_sql_pos){0},
            "only the differences in column \"%s\" were logged, because binlog_row_value_options was PARTIAL_JSON",
            rows->table->columns[i].name);
        return binlog_hint_start_anew(err,
                                      "Keep binlog_row_value_options empty in every session that writes the table.");
    }
    return WEIR_OK;
}

weir_status binlog_rows_decode(binlog_rows *rows, binlog_event_type type, weir_bytes body, binlog_pair_handler *handle,
                               void *user, weir_error *err) {
    bool compressed = type >= BINLOG_WRITE_ROWS_COMPRESSED;
    wire in = {.rest = body};
    wire_bytes(&in, BINLOG_TABLE_ID_BYTES + 2);                                              /* and the flags */
    if (type >= BINLOG_WRITE_ROWS_V2 && !compressed) wire_bytes(&in, wire_uint(&in, 2) - 2); /* notes on partitions */
    if (wire_length(&in) != rows->layout.count) return binlog_event_malformed("a row event", err);
    row_image before = {0}, after = {0};
    if (plain_type(type) != BINLOG_WRITE_ROWS) WEIR_TRY(read_image(rows, &in, 0, &before, err));
    if (plain_type(type) != BINLOG_DELETE_ROWS) WEIR_TRY(read_image(rows, &in, 1, &after, err));
    if (compressed) WEIR_TRY(binlog_event_inflate(&in.rest, &rows->inflated, err));
    while (in.rest.size) {
        if (before.row) read_row(rows, before, &in);
        if (type == BINLOG_PARTIAL_UPDATE_ROWS) WEIR_TRY(refuse_partial_json(rows, &in, err));
        if (after.row) read_row(rows, after, &in);
        if (in.failed) return binlog_event_malformed("a row event", err);
        WEIR_TRY(handle(user, (binlog_row_pair){before.row, after.row}, err));
    }
    return WEIR_OK;
}
