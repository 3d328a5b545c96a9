/* The first byte chooses: a value in either of Thrift's protocols, or a metastore's reply that holds a table. */
#include "connectors/shared/thrift.h"
#include "fuzz.h"

#ifdef WEIR_HIVE
#include "connectors/hive/entries.h"
#include "connectors/hive/link.h"
#include "connectors/hive/storage.h"
#include "connectors/hive/types.h"
#endif

enum { BINARY, COMPACT, REPLY, KINDS };

/* What has passed as a whole must pass in parts. */
static void walk_through(thrift_value value) {
    thrift_value item;
    thrift_walk walk = thrift_open(value);
    while (thrift_next(&walk, &item)) walk_through(item);
    assert(!walk.in.failed);
}

#ifdef WEIR_HIVE
static void use_table(arena *memory, const hive_table *table) {
    weir_error err;
    for (uint32_t i = 0; i < table->storage.columns.count; i++) {
        const char *type = hive_type_to_flink(memory, table->storage.columns.items[i].type);
        const char *again = type ? hive_type_from_flink(memory, type) : NULL;
        assert(!again || strcmp(hive_type_to_flink(memory, again), type) == 0);
    }
    if (hive_storage_format(&table->storage, &table->parameters, &(hive_format){0}, &err) == WEIR_OK)
        assert(hive_storage_agrees(&table->storage, &table->parameters, &table->storage, &table->parameters));
    weir_entry entry = hive_entry_of(memory, table);
    hive_table altered;
    if (entry.damage || hive_table_of(memory, &entry, table, &altered, &err) != WEIR_OK) return;
    weir_buffer out = {0};
    hive_put_table(&(thrift_writer){.out = &out}, 0, &altered);
    thrift_input in = {.bytes = weir_buffer_view(&out)};
    hive_table read = hive_take_table(memory, thrift_take(&in, THRIFT_STRUCT));
    assert(!in.failed && in.offset == out.size && strcmp(read.name, table->name) == 0);
    weir_buffer_free(&out);
}

static void read_reply(weir_bytes bytes) {
    hive_link link = {.in = {.bytes = bytes}, .user = "weir", .sequence = 1};
    thrift_value result = {0};
    if (hive_take_reply(&link, "MN", &result, &(weir_error){0}) != WEIR_OK) return;
    arena memory = {0};
    hive_table table = hive_take_table(&memory, result);
    use_table(&memory, &table);
    hive_take_partition(&memory, result);
    hive_take_database(&memory, result);
    arena_release(&memory);
}

static void add_reply(const char *connector) {
    weir_property properties[] = {
        {.key = "connector", .value = (char *)connector},
        {.key = "schema.0.name", .value = "a"},
        {.key = "schema.0.data-type", .value = "MAP<CHAR(2), ARRAY<ROW<`b` DECIMAL(9, 2), `c` TIMESTAMP(3)>>>"},
        {.key = "schema.1.name", .value = "p"},
        {.key = "schema.1.data-type", .value = "DATE"},
        {.key = "partition.keys.0.name", .value = "p"},
        {.key = HIVE_SERDE_PROPERTY "field.delim", .value = ","},
    };
    weir_entry entry = {
        .database = "d", .name = "t", .properties = properties, .property_count = WEIR_COUNT(properties)};
    arena memory = {0};
    hive_table table;
    weir_status status = hive_table_of(&memory, &entry, NULL, &table, &(weir_error){0});
    assert(status == WEIR_OK);
    /* With no name, as call 1, and then the head of field 0. */
    static const uint8_t head[] = {REPLY, 0x80, 1, 0, 2, 0, 0, 0, 0, 0, 0, 0, 1, THRIFT_STRUCT, 0, 0};
    weir_buffer out = {0};
    weir_buffer_append(&out, head, sizeof head);
    hive_put_table(&(thrift_writer){.out = &out}, 0, &table);
    weir_buffer_append_byte(&out, THRIFT_NONE);
    fuzz_add_seed(weir_buffer_view(&out));
    weir_buffer_free(&out);
    arena_release(&memory);
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    thrift_input in = {.bytes = {data + 1, size - 1}, .compact = *data % KINDS == COMPACT};
#ifdef WEIR_HIVE
    if (*data % KINDS == REPLY) read_reply(in.bytes);
#endif
    walk_through(thrift_take(&in, THRIFT_STRUCT));
    assert(in.offset <= in.bytes.size);
    return 0;
}

void fuzz_make_seeds(void) {
    for (int kind = BINARY; kind <= COMPACT; kind++) {
        weir_buffer out = {0};
        thrift_writer w = {.out = &out, .compact = kind == COMPACT};
        weir_buffer_append_byte(&out, (uint8_t)kind);
        thrift_begin_struct(&w, 0);
        thrift_put_number(&w, 1, THRIFT_BOOL, true);
        thrift_put_number(&w, 40, THRIFT_I64, INT64_MIN);
        thrift_begin_list(&w, 41, THRIFT_STRUCT, 1);
        thrift_begin_struct(&w, 0);
        thrift_put_text(&w, 2, "text");
        thrift_end_struct(&w);
        thrift_end_struct(&w);
        fuzz_add_seed(weir_buffer_view(&out));
        weir_buffer_free(&out);
    }
#ifdef WEIR_HIVE
    add_reply("hive");
    add_reply("kafka");
#endif
}
