#include "connectors/mysql_cdc/work.h"

static const char format_name[] = "mysql-cdc";
enum { FORMAT_VERSION = 2 };

static void pack_format(weir_buffer *out) {
    pack_text(out, format_name);
    pack_uint(out, FORMAT_VERSION);
}

static weir_status unpack_format(unpacker *in, uint32_t *version, weir_error *err) {
    if (!weir_bytes_equal(unpack_bytes(in), weir_bytes_of(format_name))) {
        weir_error_set(err, (weir_sql_pos){0}, "the saved state is not that of a mysql-cdc source");
        return binlog_hint_start_anew(err, "Resume it with the script that made it.");
    }
    *version = unpack_u32(in);
    if (*version <= FORMAT_VERSION) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "cannot read version %u of the mysql-cdc state, only up to version %d",
                   *version, FORMAT_VERSION);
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
    pack_text(out, work->selection);
    binlog_mark_pack(out, &work->mark);
    cdc_roster_pack(out, &work->roster);
    pack_uint(out, work->table_count);
    for (uint32_t i = 0; i < work->table_count; i++) mysql_table_pack(out, &work->tables[i]);
    pack_uint(out, work->chunk_count);
    for (uint32_t i = 0; i < work->chunk_count; i++) {
        const cdc_chunk *chunk = &work->chunks[i];
        pack_uint(out, chunk->table);
        mysql_key_pack(out, &work->tables[chunk->table], chunk->end);
        binlog_position_pack(out, chunk->position);
        pack_uint(out, chunk->id);
        pack_uint(out, chunk->unread);
    }
}

static void unpack_table(unpacker *in, cdc_work *work) {
    mysql_table *table = ARENA_PUSH(&work->memory, work->tables, work->table_count);
    *table = mysql_table_unpack(in, &work->memory);
    if (!table->key_count) in->failed = true;
}

static void unpack_chunks(unpacker *in, uint32_t version, cdc_work *work) {
    cdc_chunk last = {0};
    for (uint32_t left = unpack_count(in); left && !in->failed; left--) {
        cdc_chunk chunk = {.table = version > 1 ? unpack_below(in, work->table_count) : 0};
        in->failed |= work->chunk_count && chunk.table < last.table + !last.end;
        if (in->failed) return;
        chunk.end = mysql_key_unpack(in, &work->tables[chunk.table], &work->memory);
        chunk.position = binlog_position_unpack(in);
        chunk.id = unpack_u32(in);
        chunk.unread = unpack_bool(in);
        last = *ARENA_PUSH(&work->memory, work->chunks, work->chunk_count) = chunk;
    }
}

/* It has one table, and a place without GTIDs. */
static void unpack_version_1(unpacker *in, cdc_work *work) {
    unpack_table(in, work);
    work->roster.folds_case = work->tables->folds_case;
    cdc_roster_put(&work->roster, work->tables, CDC_CAPTURED);
    unpack_text_into(in, work->mark.log_name, sizeof work->mark.log_name);
    work->mark.restart = binlog_position_unpack(in);
    work->mark.done = binlog_position_unpack(in);
    work->mark.file_created = unpack_u32(in);
}

weir_status cdc_work_unpack(weir_bytes packed, cdc_work *work, weir_error *err) {
    unpacker in = {.input = packed};
    uint32_t version = 0;
    *work = (cdc_work){.selection = ""};
    WEIR_TRY(unpack_format(&in, &version, err));
    work->kind = unpack_below(&in, CDC_WORK_KINDS);
    if (version == 1) {
        unpack_version_1(&in, work);
    } else {
        work->selection = unpack_text(&in, &work->memory);
        binlog_mark_unpack(&in, &work->mark);
        cdc_roster_unpack(&in, &work->roster);
        for (uint32_t left = unpack_count(&in); left && !in.failed; left--) unpack_table(&in, work);
    }
    unpack_chunks(&in, version, work);
    if (work->kind != CDC_STATE_SNAPSHOT && !work->chunk_count) work->table_count = 0;
    return check_whole(&in, err);
}

void cdc_work_free(cdc_work *work) {
    binlog_mark_free(&work->mark);
    cdc_roster_free(&work->roster);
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
    WEIR_TRY(unpack_format(&in, &(uint32_t){0}, err));
    report->id = unpack_below(&in, chunk_count);
    report->position = binlog_position_unpack(&in);
    return check_whole(&in, err);
}
