#include "connectors/mysql_cdc/position.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/scan.h"

bool binlog_parse_file(weir_bytes file, weir_bytes *log_name, uint32_t *number) {
    const uint8_t *dot = file.size ? memrchr(file.data, '.', file.size) : NULL;
    if (!dot) return false;
    *log_name = (weir_bytes){file.data, (size_t)(dot - file.data)};
    scan_skip(&file, log_name->size + 1);
    int32_t value;
    bool parsed = scan_number(&file, 9, &value) && file.size == 0;
    *number = (uint32_t)value;
    return parsed;
}

weir_status binlog_file_number(weir_bytes file, const char *log_name, uint32_t *number, weir_error *err) {
    weir_bytes found;
    if (binlog_parse_file(file, &found, number) && weir_bytes_equal(found, weir_bytes_of(log_name))) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "the server's binlog file is now '%.*s', but the job follows files named %s",
                   (int)file.size, (const char *)file.data, log_name);
    return binlog_hint_start_anew(err, "The server's log_bin setting has changed.");
}

binlog_text binlog_file_name(const char *log_name, uint32_t number) {
    binlog_text name;
    snprintf(name.text, sizeof name.text, "%s.%06" PRIu32, log_name, number);
    return name;
}

binlog_text binlog_position_text(const char *log_name, binlog_position position) {
    binlog_text place = binlog_file_name(log_name, position.file);
    size_t size = strlen(place.text);
    snprintf(place.text + size, sizeof place.text - size, ":%" PRIu64, position.offset);
    return place;
}

weir_status binlog_hint_start_anew(weir_error *err, const char *first) {
    weir_hint(err, "%s Empty the target and start the job anew, without its saved state, to take a fresh snapshot.",
              first);
    return WEIR_INVALID;
}

void binlog_position_pack(weir_buffer *out, binlog_position position) {
    pack_uint(out, position.file);
    pack_uint(out, position.offset);
}

binlog_position binlog_position_unpack(unpacker *in) {
    binlog_position position = {.file = unpack_u32(in)};
    position.offset = unpack_uint(in);
    return position;
}

static void pack_gtids(weir_buffer *out, const gtid_set *set) {
    weir_buffer text = {0};
    gtid_set_format(&text, set);
    pack_bytes(out, weir_buffer_view(&text));
    weir_buffer_free(&text);
}

static void unpack_gtids(unpacker *in, gtid_set *set) {
    arena scratch = {0};
    if (!gtid_set_parse(set, unpack_text(in, &scratch))) in->failed = true;
    arena_release(&scratch);
}

void binlog_mark_pack(weir_buffer *out, const binlog_mark *mark) {
    pack_text(out, mark->server);
    pack_text(out, mark->log_name);
    binlog_position_pack(out, mark->restart);
    binlog_position_pack(out, mark->done);
    pack_uint(out, mark->file_created);
    pack_uint(out, mark->changes_done);
    pack_gtids(out, &mark->partial);
    pack_uint(out, mark->has_gtids);
    pack_gtids(out, &mark->gtids);
    pack_bytes(out, weir_buffer_view(&mark->prepared));
}

void binlog_mark_unpack(unpacker *in, binlog_mark *mark) {
    unpack_text_into(in, mark->server, sizeof mark->server);
    unpack_text_into(in, mark->log_name, sizeof mark->log_name);
    mark->restart = binlog_position_unpack(in);
    mark->done = binlog_position_unpack(in);
    mark->file_created = unpack_u32(in);
    mark->changes_done = unpack_uint(in);
    unpack_gtids(in, &mark->partial);
    mark->has_gtids = unpack_bool(in);
    unpack_gtids(in, &mark->gtids);
    weir_bytes prepared = unpack_bytes(in);
    weir_buffer_append(&mark->prepared, prepared.data, prepared.size);
}

void binlog_mark_free(binlog_mark *mark) {
    gtid_set_free(&mark->partial);
    gtid_set_free(&mark->gtids);
    weir_buffer_free(&mark->prepared);
}

binlog_mark binlog_mark_copy(const binlog_mark *mark) {
    weir_buffer packed = {0};
    binlog_mark copy = {0};
    binlog_mark_pack(&packed, mark);
    binlog_mark_unpack(&(unpacker){.input = weir_buffer_view(&packed)}, &copy);
    weir_buffer_free(&packed);
    return copy;
}

binlog_mark binlog_mark_at(const binlog_mark *other, binlog_position position) {
    binlog_mark mark = {.restart = position, .done = position};
    memcpy(mark.server, other->server, sizeof mark.server);
    memcpy(mark.log_name, other->log_name, sizeof mark.log_name);
    return mark;
}
