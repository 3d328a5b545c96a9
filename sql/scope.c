/* Looking up column names. */
#include "sql/binder.h"

#include "sql/reject.h"

/* Stands in the table for a name that two columns of a subquery share. */
static weir_field ambiguous;

scope scope_of(binder *b, weir_schema schema, const char *table, bool in_catalog) {
    scope s = {.schema = schema, .table = table, .in_catalog = in_catalog};
    for (uint32_t i = 0; i < schema.count; i++) {
        void **slot = names_put(b->memory, &s.columns, schema.fields[i].name);
        *slot = *slot ? &ambiguous : (void *)&schema.fields[i];
    }
    return s;
}

weir_status scope_check_qualifier(binder *b, const scope *s, ast_names qualifier, weir_sql_pos pos) {
    const char *expected[] = {s->table, s->in_catalog ? DATABASE_NAME : NULL, s->in_catalog ? CATALOG_NAME : NULL};
    for (uint32_t i = 0; i < qualifier.count; i++) {
        const char *written = qualifier.items[qualifier.count - 1 - i].text;
        if (i < WEIR_COUNT(expected) && expected[i] && strcmp(written, expected[i]) == 0) continue;
        const char *hint = s->table ? arena_format(b->memory, "The table here is called '%s'.", s->table)
                                    : "Use the column's name alone.";
        return sql_reject(b->err, pos, hint, "unknown %s '%s'",
                          i == 0   ? "table"
                          : i == 1 ? "database"
                                   : "catalog",
                          written);
    }
    return WEIR_OK;
}

weir_status scope_find(binder *b, const scope *s, const ast_path *path, const expr **out) {
    ast_names qualifier = {path->parts.items, path->parts.count - 1};
    ast_name name = path->parts.items[qualifier.count];
    WEIR_TRY(scope_check_qualifier(b, s, qualifier, path->pos));
    const weir_field *field = names_get(&s->columns, name.text);
    if (!field) return reject_unknown_column(s->schema, s->table, name, b->err);
    if (field == &ambiguous)
        return sql_reject(b->err, name.pos, "Give the subquery's columns different aliases.",
                          "column '%s' is ambiguous", name.text);
    *out = expr_column(b->memory, (uint32_t)(field - s->schema.fields), field->type);
    return WEIR_OK;
}
