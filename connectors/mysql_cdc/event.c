#include "connectors/mysql_cdc/event.h"

#include <libdeflate.h>
#include <zstd.h>

#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/position.h"
#include "weir/column.h"

enum { CHECKSUM_BYTES = 4, CHECKSUM_CRC32 = 1, COMPRESSED_MARK = 0x80, MAX_ZLIB_RATIO = 1032 };
enum { COMPRESSED_SIZE_BITS = 7, COMPRESSED_WITHOUT_WRAPPER = 8 };
enum { PAYLOAD_END = 0, PAYLOAD_CODEC = 2, CODEC_ZSTD = 0, EVENT_SIZE_OFFSET = 9 };

weir_status binlog_event_malformed(const char *what, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "cannot decode %s", what);
    return binlog_hint_start_anew(err, "If the server's mysqlbinlog cannot read it either, the log is damaged.");
}

static weir_status check_checksum(weir_bytes raw, weir_error *err) {
    size_t size = raw.size - CHECKSUM_BYTES;
    wire tail = {.rest = {raw.data + size, CHECKSUM_BYTES}};
    if (libdeflate_crc32(0, raw.data, size) == wire_uint(&tail, CHECKSUM_BYTES)) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "an event fails its checksum");
    return binlog_hint_start_anew(err, "Resume the job. If that fails at the same place, the log is damaged.");
}

weir_status binlog_event_parse(weir_bytes raw, bool *checksums, binlog_event *event, weir_error *err) {
    wire in = {.rest = raw};
    event->timestamp = (uint32_t)wire_uint(&in, 4);
    event->type = (binlog_event_type)wire_uint(&in, 1);
    event->server_id = (uint32_t)wire_uint(&in, 4);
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

binlog_writer binlog_writer_of(const binlog_event *format) {
    char version[51] = "";
    if (format->body.size > sizeof version) memcpy(version, format->body.data + 2, sizeof version - 1);
    return (binlog_writer){strstr(version, "MariaDB") != NULL, strtol(version, NULL, 10)};
}

weir_status binlog_event_inflate(weir_bytes *data, weir_buffer *scratch, weir_error *err) {
    wire in = {.rest = *data};
    uint64_t head = wire_uint(&in, 1), size_bytes = head & COMPRESSED_SIZE_BITS;
    uint64_t size = (head & 0xF0) == COMPRESSED_MARK && size_bytes <= 4 ? wire_big_endian(&in, size_bytes) : 0;
    bool good = !in.failed && size && size <= 2 * WEIR_MAX_VALUE_BYTES && size / MAX_ZLIB_RATIO <= in.rest.size;
    scratch->size = 0;
    if (good) {
        struct libdeflate_decompressor *codec = libdeflate_alloc_decompressor();
        good =
            codec && (head & COMPRESSED_WITHOUT_WRAPPER ? libdeflate_deflate_decompress : libdeflate_zlib_decompress)(
                         codec, in.rest.data, in.rest.size, weir_buffer_reserve(scratch, size), size, NULL) ==
                         LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(codec);
    }
    *data = (weir_bytes){scratch->data, size};
    return good ? WEIR_OK : binlog_event_malformed("compressed data", err);
}

/* Grows out to `size`, as far as the input goes. Memory follows what is there, not what a header claims. */
static bool decompress_to(ZSTD_DCtx *codec, ZSTD_inBuffer *in, weir_buffer *out, size_t size) {
    while (out->size < size) {
        size_t wanted = WEIR_MIN(size - out->size, (size_t)1 << 20), taken = in->pos;
        ZSTD_outBuffer room = {weir_buffer_reserve(out, wanted), wanted, 0};
        if (ZSTD_isError(ZSTD_decompressStream(codec, &room, in)) || (!room.pos && in->pos == taken)) return false;
        out->size += room.pos;
    }
    return true;
}

weir_status binlog_event_unpack_payload(weir_bytes body,
                                        weir_status (*take)(void *, const binlog_event *, weir_error *), void *user,
                                        weir_error *err) {
    wire in = {.rest = body};
    for (uint64_t field; (field = wire_length(&in)) != PAYLOAD_END && !in.failed;) {
        wire value = {.rest = wire_string(&in)};
        in.failed |= field == PAYLOAD_CODEC && wire_length(&value) != CODEC_ZSTD;
    }
    if (in.failed) return binlog_event_malformed("a compressed transaction", err);
    ZSTD_DCtx *codec = ZSTD_createDCtx();
    ZSTD_inBuffer packed = {in.rest.data, in.rest.size, 0};
    weir_buffer raw = {0};
    weir_status status = WEIR_OK;
    while (status == WEIR_OK && decompress_to(codec, &packed, &raw, BINLOG_HEADER_BYTES)) {
        uint64_t size = wire_uint(&(wire){.rest = {raw.data + EVENT_SIZE_OFFSET, 4}}, 4);
        if (!decompress_to(codec, &packed, &raw, size)) break;
        binlog_event event;
        status = binlog_event_parse(weir_buffer_view(&raw), &(bool){false}, &event, err);
        if (status == WEIR_OK) status = take(user, &event, err);
        raw.size = 0;
    }
    if (status == WEIR_OK && (raw.size || packed.pos < packed.size))
        status = binlog_event_malformed("a compressed transaction", err);
    weir_buffer_free(&raw);
    ZSTD_freeDCtx(codec);
    return status;
}
