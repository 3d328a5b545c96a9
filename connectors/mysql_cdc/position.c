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
