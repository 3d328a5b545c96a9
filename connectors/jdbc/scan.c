#include "connectors/jdbc/scan.h"

#include "connectors/jdbc/filter.h"
#include "connectors/jdbc/jdbc.h"

static const char *const partition_keys[] = {"scan.partition.column", "scan.partition.num",
                                             "scan.partition.lower-bound", "scan.partition.upper-bound"};

weir_status jdbc_check_partitions(const weir_table *table, weir_error *err) {
    const weir_options *options = &table->options;
    for (size_t i = 1; i < WEIR_COUNT(partition_keys); i++) {
        bool given = weir_option_given(options, partition_keys[i]);
        if (given == !!weir_option_given(options, partition_keys[0])) continue;
        weir_error_set(err, table->pos, "table \"%s\" has '%s' but not '%s'", table->name,
                       partition_keys[given ? i : 0], partition_keys[given ? 0 : i]);
        weir_hint(err, "Set all four scan.partition options, or none to have the table split by its key.");
        return WEIR_INVALID;
    }
    if (weir_option_int(options, "scan.partition.lower-bound") <=
        weir_option_int(options, "scan.partition.upper-bound"))
        return WEIR_OK;
    weir_error_set(err, weir_option_pos(options, "scan.partition.lower-bound"),
                   "'scan.partition.lower-bound' is above 'scan.partition.upper-bound'");
    weir_hint(err, "Swap the two.");
    return WEIR_INVALID;
}

static const char *signature_of(jdbc_session *session) {
    weir_buffer text = {0};
    weir_buffer_printf(&text, "%s%s", session->shown, session->order ? session->order : "");
    for (size_t i = 0; i < WEIR_COUNT(partition_keys); i++) {
        const char *value = weir_option_text(&session->shared.context->table->options, partition_keys[i]);
        if (value) weir_buffer_printf(&text, ", %s = %s", partition_keys[i], value);
    }
    return arena_take(&session->memory, &text);
}

weir_status jdbc_scan_open(const weir_context *context, jdbc_scan *out, weir_error *err) {
    const weir_table *table = context->table;
    WEIR_TRY(jdbc_connect(context, JDBC_READING, &out->session, err));
    jdbc_session *session = out->session;
    WEIR_TRY(jdbc_describe(session, err));
    WEIR_TRY(session->driver->prepare_reading(session, err));
    WEIR_TRY(jdbc_require(session, "SELECT", err));
    weir_buffer filter = {0};
    bool exact = !table->filter;
    if (table->filter && !weir_option_is(&table->options, "filter.handling.policy", "never"))
        exact = jdbc_write_filter(&filter, session, table->filter);
    out->filter = arena_take(&session->memory, &filter);
    out->limit = exact ? table->limit : 0;
    out->signature = signature_of(session);
    return WEIR_OK;
}

void jdbc_write_where(weir_buffer *sql, const char *const *conditions, size_t count) {
    const char *joint = " WHERE";
    for (size_t i = 0; i < count; i++) {
        if (!*conditions[i]) continue;
        weir_buffer_printf(sql, "%s %s", joint, conditions[i]);
        joint = " AND";
    }
}

weir_status jdbc_scan_outcome(const jdbc_scan *scan, weir_status status, weir_error *err) {
    if (status == WEIR_INVALID || status == WEIR_UNAVAILABLE)
        weir_error_prefix(err, "%s read table %s", status == WEIR_INVALID ? "cannot" : "could not",
                          scan->session->shown);
    return status;
}

void jdbc_scan_pack_head(weir_buffer *out, const jdbc_scan *scan) {
    pack_uint(out, JDBC_SCAN_FORMAT);
    pack_text(out, scan->signature);
}

weir_status jdbc_scan_unpack_head(unpacker *in, const jdbc_scan *scan, weir_error *err) {
    in->failed |= unpack_uint(in) != JDBC_SCAN_FORMAT;
    weir_bytes stored = unpack_bytes(in);
    if (weir_bytes_equal(stored, weir_bytes_of(scan->signature))) return WEIR_OK;
    if (in->failed)
        weir_error_set(err, (weir_sql_pos){0}, "cannot resume: the state of the scan of table %s has an unknown format",
                       scan->session->shown);
    else
        weir_error_set(err, (weir_sql_pos){0}, "cannot resume: the job was reading (%.*s) and would now read (%s)",
                       (int)stored.size, stored.data, scan->signature);
    weir_hint(err, "Put the table and its options back as they were, or start anew with another --state-dir.");
    return WEIR_INVALID;
}

void jdbc_split_pack(weir_buffer *out, const jdbc_scan *scan, const jdbc_split *split) {
    jdbc_scan_pack_head(out, scan);
    pack_text(out, split->range);
    pack_text(out, split->after);
    pack_uint(out, split->rows);
    pack_uint(out, split->hash_sum);
}

weir_status jdbc_split_unpack(weir_bytes packed, const jdbc_scan *scan, arena *memory, jdbc_split *out,
                              weir_error *err) {
    unpacker in = {.input = packed};
    WEIR_TRY(jdbc_scan_unpack_head(&in, scan, err));
    out->range = unpack_text(&in, memory);
    out->after = unpack_text(&in, memory);
    out->rows = unpack_uint(&in);
    out->hash_sum = unpack_uint(&in);
    return unpack_done(&in) ? WEIR_OK
                            : weir_fail(err, WEIR_INVALID, "a split of table %s is damaged", scan->session->shown);
}
