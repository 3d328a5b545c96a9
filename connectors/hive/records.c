#include "connectors/hive/records.h"

#include <strings.h>

#include "weir/context.h"

/* The ids of the fields. */
enum { COLUMN_NAME = 1, COLUMN_TYPE, COLUMN_COMMENT, COLUMN_END };
enum { SERDE_CLASS = 2, SERDE_PROPERTIES, SERDE_END };
enum { SD_COLUMNS = 1, SD_LOCATION, SD_INPUT, SD_OUTPUT, SD_COMPRESSED, SD_BUCKETS, SD_SERDE, SD_BUCKET_COLUMNS };
enum { SD_SORT_COLUMNS = 9, SD_PARAMETERS, SD_SKEW_FOLDERS = 12, SD_END };
enum { DB_NAME = 1, DB_COMMENT, DB_LOCATION, DB_PARAMETERS, DB_OWNER = 6, DB_OWNER_TYPE, DB_END };
enum { TABLE_NAME = 1, TABLE_DATABASE, TABLE_OWNER, TABLE_CREATED, TABLE_STORAGE = 7, TABLE_KEYS, TABLE_PARAMETERS };
enum { TABLE_QUERY = 10, TABLE_EXPANDED_QUERY, TABLE_KIND, TABLE_END };
enum { PART_VALUES = 1, PART_DATABASE, PART_TABLE, PART_CREATED, PART_STORAGE = 6, PART_PARAMETERS, PART_END };
enum { OWNER_IS_USER = 1 };

#define BIT(id) (1u << (id))

void hive_set(arena *memory, weir_options *map, const char *key, const char *value) {
    weir_property *p = (weir_property *)weir_option_given(map, key);
    if (value && !p) p = ARENA_PUSH(memory, map->properties, map->count);
    if (value)
        *p = (weir_property){.key = (char *)key, .value = (char *)value};
    else if (p)
        memmove(p, p + 1, (size_t)(map->properties + --map->count - p) * sizeof *p);
}

const char *hive_get(const weir_options *map, const char *key) {
    const weir_property *p = weir_option_given(map, key);
    return p ? p->value : NULL;
}

bool hive_is_true(const weir_options *map, const char *key) {
    const char *value = hive_get(map, key);
    return value && strcasecmp(value, "true") == 0;
}

const char *hive_take_text(arena *memory, thrift_value value) {
    return value.type == THRIFT_STRING ? arena_copy(memory, value.bytes.data, value.bytes.size) : NULL;
}

static const char *take_needed(arena *memory, thrift_value value) {
    return value.type == THRIFT_STRING ? hive_take_text(memory, value) : "";
}

hive_texts hive_take_texts(arena *memory, thrift_value list) {
    hive_texts texts = {0};
    thrift_value item;
    for (thrift_walk walk = thrift_open(list); thrift_next(&walk, &item);)
        *ARENA_PUSH(memory, texts.items, texts.count) = take_needed(memory, item);
    return texts;
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const weir_property *)a)->key, ((const weir_property *)b)->key);
}

/* A delimiter may be the byte 0, which Hive also knows by its number. */
static weir_options take_map(arena *memory, thrift_value map) {
    weir_options out = {0};
    thrift_value key, value;
    for (thrift_walk walk = thrift_open(map); thrift_next(&walk, &key) && thrift_next(&walk, &value);) {
        bool is_nul = value.type == THRIFT_STRING && value.bytes.size == 1 && !*value.bytes.data;
        *ARENA_PUSH(memory, out.properties, out.count) = (weir_property){
            .key = (char *)take_needed(memory, key), .value = (char *)(is_nul ? "0" : take_needed(memory, value))};
    }
    if (out.count) qsort(out.properties, out.count, sizeof *out.properties, by_key);
    return out;
}

static hive_columns take_columns(arena *memory, thrift_value list) {
    hive_columns columns = {0};
    thrift_value item, f[COLUMN_END];
    for (thrift_walk walk = thrift_open(list); thrift_next(&walk, &item);) {
        thrift_fields(item, f, COLUMN_END);
        *ARENA_PUSH(memory, columns.items, columns.count) =
            (weir_view_column){take_needed(memory, f[COLUMN_NAME]), take_needed(memory, f[COLUMN_TYPE]),
                               hive_take_text(memory, f[COLUMN_COMMENT])};
    }
    return columns;
}

static hive_storage take_storage(arena *memory, thrift_value value) {
    thrift_value f[SD_END], serde[SERDE_END];
    thrift_fields(value, f, SD_END);
    thrift_fields(f[SD_SERDE], serde, SERDE_END);
    return (hive_storage){.columns = take_columns(memory, f[SD_COLUMNS]),
                          .location = hive_take_text(memory, f[SD_LOCATION]),
                          .input_format = hive_take_text(memory, f[SD_INPUT]),
                          .output_format = hive_take_text(memory, f[SD_OUTPUT]),
                          .serde = hive_take_text(memory, serde[SERDE_CLASS]),
                          .serde_properties = take_map(memory, serde[SERDE_PROPERTIES]),
                          .is_bucketed = f[SD_BUCKETS].number > 0,
                          .has_skew_folders = f[SD_SKEW_FOLDERS].number,
                          .stored = value};
}

static thrift_value kept(arena *memory, thrift_value value) {
    if (value.bytes.size) value.bytes.data = arena_copy(memory, value.bytes.data, value.bytes.size);
    return value;
}

hive_database hive_take_database(arena *memory, thrift_value value) {
    thrift_value f[DB_END];
    thrift_fields(value, f, DB_END);
    return (hive_database){.name = take_needed(memory, f[DB_NAME]),
                           .comment = hive_take_text(memory, f[DB_COMMENT]),
                           .location = hive_take_text(memory, f[DB_LOCATION]),
                           .owner = hive_take_text(memory, f[DB_OWNER]),
                           .parameters = take_map(memory, f[DB_PARAMETERS]),
                           .stored = kept(memory, value)};
}

hive_table hive_take_table(arena *memory, thrift_value value) {
    thrift_value f[TABLE_END];
    value = kept(memory, value);
    thrift_fields(value, f, TABLE_END);
    return (hive_table){.database = take_needed(memory, f[TABLE_DATABASE]),
                        .name = take_needed(memory, f[TABLE_NAME]),
                        .owner = hive_take_text(memory, f[TABLE_OWNER]),
                        .kind = take_needed(memory, f[TABLE_KIND]),
                        .storage = take_storage(memory, f[TABLE_STORAGE]),
                        .keys = take_columns(memory, f[TABLE_KEYS]),
                        .parameters = take_map(memory, f[TABLE_PARAMETERS]),
                        .query = hive_take_text(memory, f[TABLE_QUERY]),
                        .expanded_query = hive_take_text(memory, f[TABLE_EXPANDED_QUERY]),
                        .stored = value};
}

hive_partition hive_take_partition(arena *memory, thrift_value value) {
    thrift_value f[PART_END];
    value = kept(memory, value);
    thrift_fields(value, f, PART_END);
    return (hive_partition){.values = hive_take_texts(memory, f[PART_VALUES]),
                            .storage = take_storage(memory, f[PART_STORAGE]),
                            .parameters = take_map(memory, f[PART_PARAMETERS]),
                            .stored = value};
}

static void put_text(thrift_writer *w, int id, const char *text) {
    if (text) thrift_put_text(w, id, text);
}

void hive_put_texts(thrift_writer *w, int id, hive_texts texts) {
    thrift_begin_list(w, id, THRIFT_STRING, texts.count);
    for (uint32_t i = 0; i < texts.count; i++) thrift_put_text(w, 0, texts.items[i]);
}

static void put_map(thrift_writer *w, int id, const weir_options *map) {
    thrift_begin_map(w, id, map->count);
    for (uint32_t i = 0; i < map->count; i++) {
        thrift_put_text(w, 0, map->properties[i].key);
        thrift_put_text(w, 0, map->properties[i].value);
    }
}

static void put_columns(thrift_writer *w, int id, hive_columns columns) {
    thrift_begin_list(w, id, THRIFT_STRUCT, columns.count);
    for (uint32_t i = 0; i < columns.count; i++) {
        thrift_begin_struct(w, 0);
        put_text(w, COLUMN_NAME, columns.items[i].name);
        put_text(w, COLUMN_TYPE, columns.items[i].type);
        put_text(w, COLUMN_COMMENT, columns.items[i].comment);
        thrift_end_struct(w);
    }
}

/* Ends a struct with its stored fields, but for those that have been written anew. */
static void end_with_rest(thrift_writer *w, thrift_value stored, uint32_t written) {
    thrift_value field;
    for (thrift_walk walk = thrift_open(stored); thrift_next(&walk, &field);)
        if (walk.id >= 32 || (walk.id > 0 && !(written & BIT(walk.id)))) thrift_put_value(w, walk.id, field);
    thrift_end_struct(w);
}

static void put_storage(thrift_writer *w, int id, const hive_storage *s) {
    thrift_begin_struct(w, id);
    put_columns(w, SD_COLUMNS, s->columns);
    put_text(w, SD_LOCATION, s->location);
    put_text(w, SD_INPUT, s->input_format);
    put_text(w, SD_OUTPUT, s->output_format);
    thrift_begin_struct(w, SD_SERDE);
    put_text(w, SERDE_CLASS, s->serde);
    put_map(w, SERDE_PROPERTIES, &s->serde_properties);
    end_with_rest(w, thrift_field(s->stored, SD_SERDE), BIT(SERDE_CLASS) | BIT(SERDE_PROPERTIES));
    if (!s->stored.type) {
        /* Hive's own clients stumble over a list or map that is absent. */
        thrift_put_number(w, SD_COMPRESSED, THRIFT_BOOL, false);
        thrift_put_number(w, SD_BUCKETS, THRIFT_I32, -1);
        thrift_begin_list(w, SD_BUCKET_COLUMNS, THRIFT_STRING, 0);
        thrift_begin_list(w, SD_SORT_COLUMNS, THRIFT_STRUCT, 0);
        thrift_begin_map(w, SD_PARAMETERS, 0);
    }
    end_with_rest(w, s->stored, BIT(SD_COLUMNS) | BIT(SD_LOCATION) | BIT(SD_INPUT) | BIT(SD_OUTPUT) | BIT(SD_SERDE));
}

void hive_put_database(thrift_writer *w, int id, const hive_database *database) {
    thrift_begin_struct(w, id);
    put_text(w, DB_NAME, database->name);
    put_text(w, DB_COMMENT, database->comment);
    put_text(w, DB_LOCATION, database->location);
    put_map(w, DB_PARAMETERS, &database->parameters);
    put_text(w, DB_OWNER, database->owner);
    if (!database->stored.type) thrift_put_number(w, DB_OWNER_TYPE, THRIFT_I32, OWNER_IS_USER);
    end_with_rest(w, database->stored,
                  BIT(DB_NAME) | BIT(DB_COMMENT) | BIT(DB_LOCATION) | BIT(DB_PARAMETERS) | BIT(DB_OWNER));
}

void hive_put_table(thrift_writer *w, int id, const hive_table *table) {
    thrift_begin_struct(w, id);
    put_text(w, TABLE_NAME, table->name);
    put_text(w, TABLE_DATABASE, table->database);
    put_text(w, TABLE_OWNER, table->owner);
    if (!table->stored.type) thrift_put_number(w, TABLE_CREATED, THRIFT_I32, weir_wall_clock_ms() / 1000);
    put_storage(w, TABLE_STORAGE, &table->storage);
    put_columns(w, TABLE_KEYS, table->keys);
    put_map(w, TABLE_PARAMETERS, &table->parameters);
    put_text(w, TABLE_QUERY, table->query);
    put_text(w, TABLE_EXPANDED_QUERY, table->expanded_query);
    put_text(w, TABLE_KIND, table->kind);
    end_with_rest(w, table->stored, (BIT(TABLE_END) - BIT(TABLE_STORAGE)) | (BIT(TABLE_CREATED) - BIT(TABLE_NAME)));
}

void hive_put_partition(thrift_writer *w, int id, const hive_table *table, const hive_partition *partition) {
    thrift_begin_struct(w, id);
    hive_put_texts(w, PART_VALUES, partition->values);
    put_text(w, PART_DATABASE, table->database);
    put_text(w, PART_TABLE, table->name);
    put_storage(w, PART_STORAGE, &partition->storage);
    put_map(w, PART_PARAMETERS, &partition->parameters);
    end_with_rest(w, partition->stored,
                  (BIT(PART_CREATED) - BIT(PART_VALUES)) | BIT(PART_STORAGE) | BIT(PART_PARAMETERS));
}
