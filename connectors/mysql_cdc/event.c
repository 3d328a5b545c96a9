#include "connectors/mysql_cdc/event.h"

#include <zlib.h>

#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/position.h"
#include "weir/column.h"

enum { CHECKSUM_BYTES = 4, CHECKSUM_CRC32 = 1, COMPRESSED_MARK = 0x80, MAX_ZLIB_RATIO = 1032 };

weir_status binlog_event_malformed(const char *what, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "cannot decode %s", what);
    return binlog_hint_start_anew(err, "If mariadb-binlog cannot read it either, the log is damaged.");
}

static weir_status check_checksum(weir_bytes raw, weir_error *err) {
    size_t size = raw.size - CHECKSUM_BYTES;
    wire tail = {.rest = {raw.data + size, CHECKSUM_BYTES}};
    if (crc32_z(0, raw.data, size) == wire_uint(&tail, CHECKSUM_BYTES)) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "an event fails its checksum");
    return binlog_hint_start_anew(err, "Resume the job. If that fails at the same place, the log is damaged.");
}

weir_status binlog_event_parse(weir_bytes raw, bool *checksums, binlog_event *event, weir_error *err) {
    wire in = {.rest = raw};
    event->timestamp = (uint32_t)wire_uint(&in, 4);
    event->type = (binlog_event_type)wire_uint(&in, 1);
    wire_uint(&in, 4); /* the server id */
    uint64_t size = wire_uint(&in, 4);
    event->end = (uint32_t)wire_uint(&in, 4);
    event->flags = (uint16_t)wire_uint(&in, 2);
    event->body = in.rest;

    /* A format event always has room for a checksum, and before that a byte that says whether its file uses them. */
    bool is_format = event->type == BINLOG_FORMAT;
    size_t trailer = is_format ? CHECKSUM_BYTES + 1 : *checksums ? CHECKSUM_BYTES : 0;
    if (in.failed || size != raw.size || event->body.size < trailer) return binlog_event_malformed("an event", err);
    event->body.size -= trailer;
    if (is_format) {
        uint8_t algorithm = event->body.data[event->body.size];
        if (algorithm > CHECKSUM_CRC32) return binlog_event_malformed("the checksums of a file", err);
        *checksums = algorithm == CHECKSUM_CRC32;
    }
    return *checksums ? check_checksum(raw, err) : WEIR_OK;
}

weir_status binlog_event_inflate(weir_bytes *data, weir_buffer *scratch, weir_error *err) {
    wire in = {.rest = *data};
    uint64_t size_bytes = wire_uint(&in, 1) ^ COMPRESSED_MARK;
    uLongf size = size_bytes <= 4 ? wire_big_endian(&in, size_bytes) : 0, inflated = size;
    scratch->size = 0;
    if (in.failed || size == 0 || size > 2 * WEIR_MAX_VALUE_BYTES || size / MAX_ZLIB_RATIO > in.rest.size ||
        uncompress(weir_buffer_reserve(scratch, size), &inflated, in.rest.data, in.rest.size) != Z_OK ||
        inflated != size)
        return binlog_event_malformed("a compressed event", err);
    *data = (weir_bytes){scratch->data, size};
    return WEIR_OK;
}
