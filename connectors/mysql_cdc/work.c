#include "connectors/mysql_cdc/work.h"

static const char format_name[] = "mysql-cdc";
enum { FORMAT_VERSION = 1 };

static void pack_format(weir_buffer *out) {
    pack_text(out, format_name);
    pack_uint(out, FORMAT_VERSION);
}

static weir_status unpack_format(unpacker *in, weir_error *err) {
    if (!weir_bytes_equal(unpack_bytes(in), weir_bytes_of(format_name))) {
        weir_error_set(err, (weir_sql_pos){0}, "the saved state is not that of a mysql-cdc source");
        return binlog_hint_start_anew(err, "Resume it with the script that made it.");
    }
    uint32_t version = unpack_u32(in);
    if (version == FORMAT_VERSION) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "cannot read version %u of the mysql-cdc state, only version %d", version,
                   FORMAT_VERSION);
    weir_hint(err, "Use the release of Weir that saved it, in every process of the cluster.");
    return WEIR_INVALID;
}

static weir_status check_whole(const unpacker *in, weir_error *err) {
    if (unpack_done(in)) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "the saved state of the mysql-cdc source is damaged");
    return binlog_hint_start_anew(err, "It cannot be resumed.");
}

void cdc_work_pack(weir_buffer *out, const cdc_work *work) {
    pack_format(out);
    pack_uint(out, work->kind);
    mysql_table_pack(out, &work->table);
    pack_text(out, work->log_name);
    binlog_position_pack(out, work->mark.restart);
    binlog_position_pack(out, work->mark.done);
    pack_uint(out, work->mark.file_created);
    pack_uint(out, work->chunk_count);
    for (const cdc_chunk *chunk = work->chunks; chunk != work->chunks + work->chunk_count; chunk++) {
        mysql_key_pack(out, &work->table, chunk->end);
        binlog_position_pack(out, chunk->position);
        pack_uint(out, chunk->id);
        pack_uint(out, chunk->unread);
    }
}

static void unpack_chunks(unpacker *in, cdc_work *work) {
    for (uint32_t left = unpack_count(in); left && !in->failed; left--) {
        cdc_chunk *chunk = ARENA_PUSH(&work->memory, work->chunks, work->chunk_count);
        chunk->end = mysql_key_unpack(in, &work->table, &work->memory);
        chunk->position = binlog_position_unpack(in);
        chunk->id = unpack_u32(in);
        chunk->unread = unpack_bool(in);
        if (!chunk->end && left > 1) in->failed = true;
    }
}

weir_status cdc_work_unpack(weir_bytes packed, cdc_work *work, weir_error *err) {
    unpacker in = {.input = packed};
    *work = (cdc_work){0};
    WEIR_TRY(unpack_format(&in, err));
    work->kind = unpack_below(&in, CDC_WORK_KINDS);
    work->table = mysql_table_unpack(&in, &work->memory);
    if (!work->table.key_count) in.failed = true;
    work->log_name = unpack_text(&in, &work->memory);
    work->mark.restart = binlog_position_unpack(&in);
    work->mark.done = binlog_position_unpack(&in);
    work->mark.file_created = unpack_u32(&in);
    unpack_chunks(&in, work);
    return check_whole(&in, err);
}

void cdc_work_free(cdc_work *work) {
    arena_release(&work->memory);
    *work = (cdc_work){0};
}

void cdc_report_pack(weir_buffer *out, cdc_report report) {
    pack_format(out);
    pack_uint(out, report.id);
    binlog_position_pack(out, report.position);
}

weir_status cdc_report_unpack(weir_bytes packed, uint32_t chunk_count, cdc_report *report, weir_error *err) {
    unpacker in = {.input = packed};
    WEIR_TRY(unpack_format(&in, err));
    report->id = unpack_below(&in, chunk_count);
    report->position = binlog_position_unpack(&in);
    return check_whole(&in, err);
}
