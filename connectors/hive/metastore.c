#include "connectors/hive/metastore.h"

#include <strings.h>

/* As Hive's own client asks for at once. */
#define PARTITIONS_PER_CALL 300

enum { KNOWS_INSERT_ONLY_TABLES = 2 };

static thrift_writer *begin_about(hive_link *link, const char *method, const char *database, const char *table) {
    thrift_writer *w = hive_begin(link, method);
    thrift_put_text(w, 1, database);
    if (table) thrift_put_text(w, 2, table);
    return w;
}

static weir_status unless_absent(const hive_link *link, weir_status status) {
    return link->fault == HIVE_ABSENT ? WEIR_OK : status;
}

weir_status metastore_list_databases(hive_link *link, arena *memory, hive_texts *out, weir_error *err) {
    thrift_value result;
    hive_begin(link, "get_all_databases");
    WEIR_TRY(hive_call(link, "M", &result, err));
    *out = hive_take_texts(memory, result);
    return WEIR_OK;
}

weir_status metastore_get_database(hive_link *link, arena *memory, const char *name, hive_database *out,
                                   weir_error *err) {
    thrift_value result;
    begin_about(link, "get_database", name, NULL);
    weir_status status = hive_call(link, "NM", &result, err);
    *out = status == WEIR_OK ? hive_take_database(memory, result) : (hive_database){0};
    return unless_absent(link, status);
}

weir_status metastore_create_database(hive_link *link, const hive_database *database, weir_error *err) {
    hive_put_database(hive_begin(link, "create_database"), 1, database);
    return hive_call(link, "AIM", NULL, err);
}

weir_status metastore_alter_database(hive_link *link, const hive_database *database, weir_error *err) {
    hive_put_database(begin_about(link, "alter_database", database->name, NULL), 2, database);
    return hive_call(link, "MN", NULL, err);
}

weir_status metastore_drop_database(hive_link *link, const char *name, weir_error *err) {
    thrift_writer *w = begin_about(link, "drop_database", name, NULL);
    thrift_put_number(w, 2, THRIFT_BOOL, true);  /* with its folder */
    thrift_put_number(w, 3, THRIFT_BOOL, false); /* but only if it has no tables */
    return hive_call(link, "NIM", NULL, err);
}

weir_status metastore_list_tables(hive_link *link, arena *memory, const char *database, hive_table **out,
                                  uint32_t *count, weir_error *err) {
    enum { DATABASE = 1, NAME, KIND, END };
    thrift_value result, item, f[END];
    *out = NULL;
    *count = 0;
    hive_put_texts(begin_about(link, "get_table_meta", database, "*"), 3, (hive_texts){0});
    WEIR_TRY(hive_call(link, "M", &result, err));
    for (thrift_walk walk = thrift_open(result); thrift_next(&walk, &item);) {
        thrift_fields(item, f, END);
        hive_table table = {.database = hive_take_text(memory, f[DATABASE]),
                            .name = hive_take_text(memory, f[NAME]),
                            .kind = hive_take_text(memory, f[KIND])};
        /* It took the database's name for a pattern. */
        if (table.database && table.name && table.kind && strcasecmp(table.database, database) == 0)
            *ARENA_PUSH(memory, *out, *count) = table;
    }
    return WEIR_OK;
}

/* Version 2.3 brought the first call, and 4.0.1 took the second away. */
weir_status metastore_get_table(hive_link *link, arena *memory, const char *database, const char *name, hive_table *out,
                                weir_error *err) {
    thrift_value result;
    thrift_writer *w = hive_begin(link, "get_table_req");
    thrift_begin_struct(w, 1);
    thrift_put_text(w, 1, database);
    thrift_put_text(w, 2, name);
    /* Otherwise such a table could not even be described or dropped. */
    thrift_begin_struct(w, 3);
    thrift_begin_list(w, 1, THRIFT_I32, 1);
    thrift_put_number(w, 0, THRIFT_I32, KNOWS_INSERT_ONLY_TABLES);
    thrift_end_struct(w);
    thrift_end_struct(w);
    weir_status status = hive_call(link, "MN", &result, err);
    result = thrift_field(result, 1);
    if (link->fault == HIVE_UNKNOWN_CALL) {
        begin_about(link, "get_table", database, name);
        status = hive_call(link, "MN", &result, err);
    }
    *out = status == WEIR_OK ? hive_take_table(memory, result) : (hive_table){0};
    return unless_absent(link, status);
}

weir_status metastore_create_table(hive_link *link, const hive_table *table, weir_error *err) {
    hive_put_table(hive_begin(link, "create_table"), 1, table);
    return hive_call(link, "AIMN", NULL, err);
}

weir_status metastore_alter_table(hive_link *link, const char *old_name, const hive_table *table, bool cascades,
                                  weir_error *err) {
    thrift_writer *w =
        begin_about(link, cascades ? "alter_table_with_cascade" : "alter_table", table->database, old_name);
    hive_put_table(w, 3, table);
    if (cascades) thrift_put_number(w, 4, THRIFT_BOOL, true);
    return hive_call(link, "IM", NULL, err);
}

weir_status metastore_drop_table(hive_link *link, const char *database, const char *name, weir_error *err) {
    thrift_put_number(begin_about(link, "drop_table", database, name), 3, THRIFT_BOOL, true);
    return hive_call(link, "NM", NULL, err);
}

weir_status metastore_list_partitions(hive_link *link, arena *memory, const hive_table *table, hive_texts *out,
                                      weir_error *err) {
    thrift_value result;
    thrift_put_number(begin_about(link, "get_partition_names", table->database, table->name), 3, THRIFT_I16, -1);
    WEIR_TRY(hive_call(link, "NM", &result, err));
    *out = hive_take_texts(memory, result);
    return WEIR_OK;
}

weir_status metastore_get_partitions(hive_link *link, arena *memory, const hive_table *table, hive_texts names,
                                     hive_partition **out, uint32_t *count, weir_error *err) {
    *out = NULL;
    *count = 0;
    for (uint32_t first = 0; first < names.count; first += PARTITIONS_PER_CALL) {
        thrift_value result, item;
        hive_put_texts(begin_about(link, "get_partitions_by_names", table->database, table->name), 3,
                       (hive_texts){names.items + first, WEIR_MIN(names.count - first, PARTITIONS_PER_CALL)});
        WEIR_TRY(hive_call(link, "MNI", &result, err));
        for (thrift_walk walk = thrift_open(result); thrift_next(&walk, &item);)
            *ARENA_PUSH(memory, *out, *count) = hive_take_partition(memory, item);
    }
    return WEIR_OK;
}

weir_status metastore_get_partition(hive_link *link, arena *memory, const hive_table *table, hive_texts values,
                                    hive_partition *out, weir_error *err) {
    thrift_value result;
    hive_put_texts(begin_about(link, "get_partition", table->database, table->name), 3, values);
    weir_status status = hive_call(link, "MN", &result, err);
    *out = status == WEIR_OK ? hive_take_partition(memory, result) : (hive_partition){0};
    return unless_absent(link, status);
}

weir_status metastore_add_partition(hive_link *link, const hive_table *table, const hive_partition *partition,
                                    weir_error *err) {
    hive_put_partition(hive_begin(link, "add_partition"), 1, table, partition);
    return hive_call(link, "IAM", NULL, err);
}

weir_status metastore_alter_partition(hive_link *link, const hive_table *table, const hive_partition *partition,
                                      weir_error *err) {
    hive_put_partition(begin_about(link, "alter_partition", table->database, table->name), 3, table, partition);
    return hive_call(link, "IM", NULL, err);
}
