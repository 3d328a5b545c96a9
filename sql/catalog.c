#include "sql/catalog.h"

#include <strings.h>

#include "sql/reject.h"

#define COLUMNS_IN_HINT 12

weir_schema schema_copy(arena *memory, weir_schema schema) {
    weir_field *fields = arena_copy(memory, schema.fields, schema.count * sizeof *fields);
    for (uint32_t i = 0; i < schema.count; i++) {
        fields[i].name = arena_strdup(memory, fields[i].name);
        if (fields[i].metadata) fields[i].metadata = arena_strdup(memory, fields[i].metadata);
    }
    return (weir_schema){fields, schema.count};
}

weir_status reject_unknown_column(weir_schema schema, const char *table, ast_name name, weir_error *err) {
    suggestion nearest = {.wanted = name.text};
    weir_buffer names = {0};
    for (uint32_t i = 0; i < schema.count; i++) {
        suggest_offer(&nearest, schema.fields[i].name);
        if (i <= COLUMNS_IN_HINT)
            weir_buffer_printf(&names, "%s%s", i ? ", " : "", i < COLUMNS_IN_HINT ? schema.fields[i].name : "..");
    }
    if (table)
        weir_error_set(err, name.pos, "unknown column '%s' in table '%s'", name.text, table);
    else
        weir_error_set(err, name.pos, "unknown column '%s'", name.text);
    if (nearest.best)
        weir_hint(err, "Did you mean '%s'?%s", nearest.best,
                  strcasecmp(nearest.best, name.text) == 0 ? " Names are case-sensitive." : "");
    else if (schema.count)
        weir_hint(err, "The columns are %s.", weir_buffer_text(&names));
    else
        weir_hint(err, "No table is being read here. Text goes in single quotes.");
    weir_buffer_free(&names);
    return WEIR_INVALID;
}

weir_status catalog_find_columns(arena *memory, const catalog_table *table, ast_names names, weir_key *out,
                                 weir_error *err) {
    uint32_t *columns = arena_alloc(memory, names.count, sizeof *columns);
    bool *listed = arena_alloc(memory, table->schema.count, sizeof *listed);
    for (uint32_t i = 0; i < names.count; i++) {
        ast_name name = names.items[i];
        int32_t column = weir_schema_find(table->schema, name.text);
        if (column < 0) return reject_unknown_column(table->schema, table->name, name, err);
        if (listed[column])
            return sql_reject(err, name.pos, "List each column once.", "column '%s' is listed twice", name.text);
        listed[column] = true;
        columns[i] = (uint32_t)column;
    }
    *out = (weir_key){columns, names.count};
    return WEIR_OK;
}

/* Checks the qualifiers, and yields the last part. */
static weir_status table_name(const ast_path *path, const char **out, weir_error *err) {
    static const char hint[] = "Use the table's name alone: all tables are in " CATALOG_NAME "." DATABASE_NAME ".";
    const ast_name *parts = path->parts.items;
    uint32_t count = path->parts.count;
    *out = parts[count - 1].text;
    if (count > 3) return sql_reject(err, path->pos, hint, "a table's name has at most three parts");
    if (count == 3 && strcmp(parts[0].text, CATALOG_NAME) != 0)
        return sql_reject(err, parts[0].pos, hint, "unknown catalog '%s'", parts[0].text);
    if (count >= 2 && strcmp(parts[count - 2].text, DATABASE_NAME) != 0)
        return sql_reject(err, parts[count - 2].pos, hint, "unknown database '%s'", parts[count - 2].text);
    return WEIR_OK;
}

static weir_status declare_columns(arena *memory, const ast_statement *create, catalog_table *table, weir_error *err) {
    weir_field *fields = arena_alloc(memory, create->column_count, sizeof *fields);
    name_table seen = {0};
    for (uint32_t i = 0; i < create->column_count; i++) {
        const ast_column *column = &create->columns[i];
        fields[i] = (weir_field){arena_strdup(memory, column->name.text), column->type,
                                 column->metadata ? arena_strdup(memory, column->metadata) : NULL};
        void **earlier = names_put(memory, &seen, fields[i].name);
        if (*earlier)
            return sql_reject(err, column->name.pos, "Remove or rename one of them.", "column '%s' is declared twice",
                              column->name.text);
        *earlier = &fields[i];
    }
    table->schema = (weir_schema){fields, create->column_count};
    WEIR_TRY(catalog_find_columns(memory, table, create->primary_key, &table->primary_key, err));
    for (uint32_t i = 0; i < table->primary_key.count; i++) {
        weir_field *field = &fields[table->primary_key.columns[i]];
        field->type.not_null = true;
        if (field->metadata)
            return sql_reject(err, create->primary_key.items[i].pos, "Put it into the key of the target table instead.",
                              "metadata column '%s' cannot be part of the primary key", field->name);
    }
    return WEIR_OK;
}

static void declare_options(arena *memory, const ast_statement *create, catalog_table *table) {
    weir_property *properties = arena_copy(memory, create->properties, create->property_count * sizeof *properties);
    for (uint32_t i = 0; i < create->property_count; i++) {
        properties[i].key = arena_strdup(memory, properties[i].key);
        properties[i].value = arena_strdup(memory, properties[i].value);
    }
    table->properties = properties;
    table->property_count = create->property_count;
}

weir_status catalog_create(catalog *c, const ast_statement *create, weir_error *err) {
    const char *name;
    WEIR_TRY(table_name(&create->table, &name, err));
    catalog_table *table = arena_alloc(&c->memory, 1, sizeof *table);
    *table = (catalog_table){.name = arena_strdup(&c->memory, name), .pos = create->table.pos};
    WEIR_TRY(declare_columns(&c->memory, create, table, err));
    declare_options(&c->memory, create, table);

    void **slot = names_put(&c->memory, create->temporary ? &c->temporary_tables : &c->tables, table->name);
    if (*slot && !create->lenient)
        return sql_reject(err, table->pos, "Choose another name, drop the table first, or write IF NOT EXISTS.",
                          "table '%s' already exists", name);
    if (!*slot) *slot = table;
    return WEIR_OK;
}

static void offer_tables(suggestion *s, const name_table *tables) {
    for (uint32_t i = 0; i < tables->capacity; i++)
        if (tables->slots[i].value) suggest_offer(s, tables->slots[i].name);
}

weir_status catalog_find(const catalog *c, const ast_path *path, const catalog_table **out, weir_error *err) {
    const char *name;
    WEIR_TRY(table_name(path, &name, err));
    *out = names_get(&c->temporary_tables, name);
    if (!*out) *out = names_get(&c->tables, name);
    if (*out) return WEIR_OK;
    suggestion nearest = {.wanted = name};
    offer_tables(&nearest, &c->temporary_tables);
    offer_tables(&nearest, &c->tables);
    (void)sql_reject(err, path->pos, "Declare it first, with CREATE TABLE.", "unknown table '%s'", name);
    return sql_suggest(err, &nearest);
}

weir_status catalog_drop(catalog *c, const ast_statement *drop, weir_error *err) {
    const char *name;
    WEIR_TRY(table_name(&drop->table, &name, err));
    if (!drop->temporary && names_get(&c->temporary_tables, name))
        return sql_reject(err, drop->table.pos, "Write DROP TEMPORARY TABLE.", "table '%s' is temporary", name);
    name_table *tables = drop->temporary ? &c->temporary_tables : &c->tables;
    if (names_get(tables, name)) {
        *names_put(&c->memory, tables, name) = NULL;
        return WEIR_OK;
    }
    if (drop->lenient) return WEIR_OK;
    const catalog_table *other;
    WEIR_TRY(catalog_find(c, &drop->table, &other, err));
    return sql_reject(err, drop->table.pos, "Write DROP TABLE.", "table '%s' is not temporary", name);
}

void catalog_free(catalog *c) {
    arena_release(&c->memory);
    *c = (catalog){0};
}
