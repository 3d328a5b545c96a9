#include "connectors/mysql_cdc/prepared.h"

#include <xxhash.h>

#include "common/digits.h"
#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/position.h"

enum { MAX_MIB = 64 };

static uint64_t read_id(wire *in) {
    wire_uint(in, 1); /* whether it has one phase */
    long format = (long)wire_int(in, 4, false);
    uint64_t global_size = wire_uint(in, 4), branch_size = wire_uint(in, 4);
    weir_buffer text = {0};
    weir_buffer_append_text(&text, "X'");
    digits_append_hex(&text, wire_bytes(in, global_size));
    weir_buffer_append_text(&text, "',X'");
    digits_append_hex(&text, wire_bytes(in, branch_size));
    weir_buffer_printf(&text, "',%ld", format);
    uint64_t id = XXH3_64bits(text.data, text.size);
    weir_buffer_free(&text);
    return id;
}

static weir_status pack_events(weir_buffer *out, binlog_hold *hold, weir_error *err) {
    while (binlog_hold_size(hold)) {
        binlog_held_event event;
        WEIR_TRY(binlog_hold_take(hold, &event, err));
        pack_uint(out, event.type);
        pack_uint(out, event.timestamp);
        pack_bytes(out, event.body);
    }
    return WEIR_OK;
}

weir_status binlog_prepared_add(weir_buffer *prepared, weir_bytes event, binlog_hold *hold, weir_error *err) {
    wire in = {.rest = event};
    uint64_t id = read_id(&in);
    if (in.failed) return binlog_event_malformed("the id of an XA transaction", err);
    if (prepared->size + binlog_hold_size(hold) > (uint64_t)MAX_MIB << 20) {
        weir_error_set(err, (weir_sql_pos){0}, "prepared XA transactions hold more than %d MiB of changes", MAX_MIB);
        return binlog_hint_start_anew(err, "Make changes of that size in ordinary transactions.");
    }
    weir_buffer events = {0};
    weir_status status = pack_events(&events, hold, err);
    if (status == WEIR_OK) {
        binlog_prepared_remove(prepared, id);
        pack_uint(prepared, id);
        pack_bytes(prepared, weir_buffer_view(&events));
    }
    weir_buffer_free(&events);
    return status;
}

typedef struct {
    size_t start, end; /* equal if there is none */
    weir_bytes events;
} entry;

static entry find(const weir_buffer *prepared, uint64_t id) {
    for (unpacker in = {.input = weir_buffer_view(prepared)}; in.offset < prepared->size && !in.failed;) {
        size_t start = in.offset;
        bool matches = unpack_uint(&in) == id;
        weir_bytes events = unpack_bytes(&in);
        if (matches && !in.failed) return (entry){start, in.offset, events};
    }
    return (entry){0};
}

weir_status binlog_prepared_load(const weir_buffer *prepared, uint64_t id, binlog_hold *hold, bool *found,
                                 weir_error *err) {
    entry e = find(prepared, id);
    *found = e.end > e.start;
    for (unpacker in = {.input = e.events}; in.offset < e.events.size;) {
        binlog_held_event event = {.type = (binlog_event_type)unpack_below(&in, UINT8_MAX)};
        event.timestamp = unpack_u32(&in);
        event.body = unpack_bytes(&in);
        if (in.failed) return binlog_event_malformed("a saved XA transaction", err);
        WEIR_TRY(binlog_hold_add(hold, event, err));
    }
    return WEIR_OK;
}

void binlog_prepared_remove(weir_buffer *prepared, uint64_t id) {
    entry e = find(prepared, id);
    if (e.end == e.start) return;
    memmove(prepared->data + e.start, prepared->data + e.end, prepared->size - e.end);
    prepared->size -= e.end - e.start;
}
