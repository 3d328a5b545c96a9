#include "connectors/mysql/table.h"

#include <utf8proc.h>

#include "common/scan.h"
#include "common/suggest.h"
#include "connectors/mysql/quote.h"
#include "connectors/shared/reading.h"

mysql_table mysql_table_named(const char *database, const char *name, arena *memory) {
    return (mysql_table){
        .database = arena_strdup(memory, database),
        .name = arena_strdup(memory, name),
        .sql = arena_format(memory, "%s.%s", mysql_quote_name(memory, database), mysql_quote_name(memory, name)),
        .charset = "",
        .key_name = "",
    };
}

/* Takes one character, or returns a negative number for bytes that are not UTF-8. */
static int32_t scan_lower_case(weir_bytes *text) {
    utf8proc_int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate(text->data, (utf8proc_ssize_t)text->size, &character);
    if (size <= 0) return -1;
    scan_skip(text, (size_t)size);
    return utf8proc_tolower(character);
}

bool mysql_names_equal(weir_bytes a, const char *b, bool fold_case) {
    weir_bytes other = weir_bytes_of(b);
    if (!fold_case) return weir_bytes_equal(a, other);
    while (a.size && other.size) {
        int32_t character = scan_lower_case(&a);
        if (character < 0 || character != scan_lower_case(&other)) return false;
    }
    return a.size == other.size;
}

int32_t mysql_table_find(const mysql_table *table, const char *column) {
    for (uint32_t i = 0; i < table->column_count; i++)
        if (mysql_names_equal(weir_bytes_of(column), table->columns[i].name, true)) return (int32_t)i;
    return -1;
}

weir_status mysql_table_lacks_column(const mysql_table *table, const char *column, const weir_table *declared,
                                     weir_error *err) {
    suggestion nearest = {.wanted = column};
    for (uint32_t i = 0; i < table->column_count; i++) suggest_offer(&nearest, table->columns[i].name);
    return reading_fail_missing(table->sql, column, nearest.best, declared->name, declared->pos, err);
}

bool mysql_table_key_is_declared(const mysql_table *table, const weir_table *declared) {
    weir_key key = declared->primary_key;
    if (!mysql_table_key_is_unique(table)) return true;
    for (uint32_t part = 0; part < table->key_count && key.count; part++) {
        bool found = false;
        for (uint32_t i = 0; i < key.count && !found; i++)
            found = mysql_table_find(table, declared->schema.fields[key.columns[i]].name) ==
                    (int32_t)table->key[part].column;
        if (!found) return false;
    }
    return true;
}

static void pack_column(weir_buffer *out, const mysql_column *column) {
    pack_text(out, column->name);
    pack_text(out, column->type);
    pack_text(out, column->charset);
    pack_text(out, column->collation);
    /* The type's text lacks some characters of some labels. */
    for (uint32_t i = 0; i < column->label_count; i++) pack_bytes(out, column->labels[i]);
}

static void unpack_column(unpacker *in, mysql_column *column, arena *memory) {
    column->name = unpack_text(in, memory);
    column->type = unpack_text(in, memory);
    column->charset = unpack_text(in, memory);
    column->collation = unpack_text(in, memory);
    mysql_column_describe(column, memory);
    for (uint32_t i = 0; i < column->label_count; i++) column->labels[i] = unpack_copy(in, memory);
}

void mysql_table_pack(weir_buffer *out, const mysql_table *table) {
    pack_text(out, table->database);
    pack_text(out, table->name);
    pack_uint(out, table->folds_case);
    pack_uint(out, table->column_count);
    for (uint32_t i = 0; i < table->column_count; i++) pack_column(out, &table->columns[i]);
    pack_text(out, table->key_name);
    pack_uint(out, table->key_count);
    for (uint32_t i = 0; i < table->key_count; i++) {
        pack_uint(out, table->key[i].column);
        pack_uint(out, table->key[i].descending);
    }
}

mysql_table mysql_table_unpack(unpacker *in, arena *memory) {
    const char *database = unpack_text(in, memory);
    mysql_table table = mysql_table_named(database, unpack_text(in, memory), memory);
    table.folds_case = unpack_bool(in);
    for (uint32_t left = unpack_count(in); left && !in->failed; left--)
        unpack_column(in, ARENA_PUSH(memory, table.columns, table.column_count), memory);
    table.key_name = unpack_text(in, memory);
    for (uint32_t left = unpack_count(in); left; left--) {
        mysql_key_part part = {.column = unpack_below(in, table.column_count)};
        part.descending = unpack_bool(in);
        if (in->failed) break;
        *ARENA_PUSH(memory, table.key, table.key_count) = part;
    }
    return table;
}

mysql_table mysql_table_copy(const mysql_table *table, arena *memory) {
    weir_buffer packed = {0};
    mysql_table_pack(&packed, table);
    mysql_table copy = mysql_table_unpack(&(unpacker){.input = weir_buffer_view(&packed)}, memory);
    copy.charset = arena_strdup(memory, table->charset);
    weir_buffer_free(&packed);
    return copy;
}
