/* A binlog file, through the decoders of events, DDL and rows, to the text of each value. */
#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/follower.h"
#include "fuzz.h"

enum { MAGIC_BYTES = 4, SIZE_OFFSET = 9 };

static const weir_field as_text = {.name = "v", .type = {.id = WEIR_VARCHAR, .precision = WEIR_MAX_LENGTH}};
static const cdc_config config = {.database_pattern = "shop", .table_pattern = "t.*", .ignores_removals = true};
static const weir_table declared = {.name = "src", .rows = {&as_text, 1}};

typedef struct {
    mysql_binding binding;
    weir_batch batch;
    const weir_zone *zone;
    uint32_t changes;
} printer;

static weir_status begin(void *self, const cdc_entry *entry, const mysql_binding **binding, weir_error *err) {
    (void)err;
    mysql_binding *all = &((printer *)self)->binding;
    uint32_t count = entry->table.column_count, *columns = arena_alloc(&all->memory, count, sizeof *columns);
    for (uint32_t i = 0; i < count; i++) columns[i] = i;
    all->table = &entry->table;
    all->needed = (weir_key){columns, count};
    *binding = all;
    return WEIR_OK;
}

static void print_row(printer *p, const mysql_value *row) {
    for (uint32_t i = 0; row && i < p->binding.needed.count; i++) {
        mysql_conversion c = {.from = &p->binding.table->columns[i],
                              .to = as_text.type,
                              .zone = p->zone,
                              .endpoint = &config.endpoint,
                              .scratch = &p->binding.scratch};
        mysql_append *append = mysql_convert_choose(c.from, c.to);
        if (append && !row[i].null) append(&c, &row[i], p->batch.columns);
        weir_batch_truncate(&p->batch, 0);
    }
}

static weir_status handle(void *self, const binlog_change *change, weir_error *err) {
    (void)err;
    printer *p = self;
    p->changes++;
    print_row(p, change->rows.before);
    print_row(p, change->rows.after);
    return WEIR_OK;
}

/* Each event has a block of its own, so that reading past it is noticed. */
static weir_status feed_next(binlog_follower *follower, wire *in, printer *p) {
    weir_error err;
    wire header = *in;
    wire_bytes(&header, SIZE_OFFSET);
    weir_bytes event = wire_bytes(in, wire_uint(&header, 4));
    if (!event.size) return WEIR_INVALID;
    uint8_t *copy = memcpy(weir_alloc(event.size, 1), event.data, event.size);
    weir_status status = binlog_follower_feed(follower, (weir_bytes){copy, event.size}, &err);
    free(copy);
    while (status == WEIR_OK && binlog_follower_has_changes(follower))
        status = binlog_follower_release(follower, (binlog_listener){begin, handle, p}, &(size_t){0}, &err);
    return status;
}

/* Returns the number of changes, or 0 if it stopped at something. */
static uint32_t follow(weir_bytes events) {
    static cdc_scope scope;
    if (!scope.config) scope = cdc_scope_open(&config, &declared);
    binlog_mark mark = {.log_name = "binlog", .has_gtids = true, .restart.offset = MAGIC_BYTES};
    cdc_roster roster = {0};
    binlog_follower follower;
    binlog_follower_init(&follower, &mark, &roster, &scope);
    printer p = {0};
    weir_zone_find("UTC", &p.zone, &(weir_error){0});
    weir_batch_init(&p.batch, declared.rows);
    weir_status status = WEIR_OK;
    for (wire in = {.rest = events}; in.rest.size && status == WEIR_OK;) status = feed_next(&follower, &in, &p);
    mysql_binding_close(&p.binding);
    weir_batch_free(&p.batch);
    binlog_follower_free(&follower);
    cdc_roster_free(&roster);
    binlog_mark_free(&mark);
    return status == WEIR_OK ? p.changes : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    follow((weir_bytes){data, size});
    return 0;
}

static void add_seed(weir_bytes file) {
    weir_bytes events = {file.data + MAGIC_BYTES, file.size - MAGIC_BYTES};
    uint32_t changes = follow(events);
    assert(changes > 0);
    fuzz_add_seed(events);
}

void fuzz_make_seeds(void) {
    fuzz_read_files("binlogs/*", add_seed);
}
