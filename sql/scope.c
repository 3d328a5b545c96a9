/* Looking up column names. */
#include "sql/binder.h"

#include "sql/reject.h"

/* Stands in a table of columns for a name that two of them share. Other values point to the column's index. */
static uint32_t ambiguous;

static void add_name(binder *b, name_table *columns, const char *name, uint32_t *index) {
    void **slot = names_put(b->memory, columns, name);
    *slot = *slot ? &ambiguous : index;
}

void scope_add(binder *b, scope *s, weir_schema columns, full_name name) {
    relation *r = ARENA_PUSH(b->memory, s->relations, s->relation_count);
    *r = (relation){.name = name, .first = s->count, .count = columns.count};
    uint32_t *indexes = arena_alloc(b->memory, columns.count, sizeof *indexes);
    for (uint32_t i = 0; i < columns.count; i++) {
        indexes[i] = s->count;
        *ARENA_PUSH(b->memory, s->fields, s->count) = columns.fields[i];
        add_name(b, &s->columns, columns.fields[i].name, &indexes[i]);
        add_name(b, &r->columns, columns.fields[i].name, &indexes[i]);
    }
}

static bool is_called(const relation *r, const ast_name *parts, uint32_t count) {
    const char *names[] = {r->name.name, r->name.database, r->name.catalog};
    for (uint32_t i = 0; i < count; i++)
        if (!names[i] || strcmp(names[i], parts[count - 1 - i].text) != 0) return false;
    return true;
}

/* The relation that the first parts name, at most *count of them. */
static const relation *find_relation(const scope *s, const ast_name *parts, uint32_t *count) {
    for (*count = WEIR_MIN(*count, 3); *count; --*count)
        for (uint32_t i = 0; i < s->relation_count; i++)
            if (is_called(&s->relations[i], parts, *count)) return &s->relations[i];
    return NULL;
}

static weir_status reject_qualifier(binder *b, const scope *s, const ast_path *path, uint32_t count) {
    const char *table = s->relation_count ? s->relations->name.name : NULL;
    const char *hint =
        table ? arena_format(b->memory, "The table here is called '%s'.", table) : "Use the column's name alone.";
    return sql_reject(b->err, path->pos, hint, "unknown table '%s'",
                      names_joined(b->memory, (ast_names){path->parts.items, count}, ".", false));
}

/* The first qualifier_count parts may name a table. */
static weir_status find_value(binder *b, const scope *s, const ast_path *path, uint32_t qualifier_count,
                              const expr **out) {
    const ast_name *parts = path->parts.items;
    uint32_t at = WEIR_MIN(qualifier_count, path->parts.count - 1);
    const relation *r = find_relation(s, parts, &at);
    const uint32_t *index = r ? names_get(&r->columns, parts[at].text) : NULL;
    if (!index && r && !names_get(&s->columns, parts->text))
        return reject_unknown_column((weir_schema){s->fields + r->first, r->count}, r->name.name, parts[at], b->err);
    if (!index) index = names_get(&s->columns, parts[at = 0].text);
    if (!index && qualifier_count) return reject_qualifier(b, s, path, qualifier_count);
    if (!index)
        return reject_unknown_column((weir_schema){s->fields, s->count},
                                     s->relation_count == 1 ? s->relations->name.name : NULL, *parts, b->err);
    if (index == &ambiguous)
        return sql_reject(b->err, parts[at].pos,
                          s->relation_count > 1 ? "Put its table's name before it."
                                                : "Give the subquery's columns different aliases.",
                          "column '%s' is ambiguous", parts[at].text);
    *out = expr_column(b->memory, *index, s->fields[*index].type);
    while (++at < path->parts.count) WEIR_TRY(bind_field(b, *out, parts[at], out));
    return WEIR_OK;
}

weir_status scope_find(binder *b, const scope *s, const ast_path *path, const expr **out) {
    return find_value(b, s, path, path->parts.count - 1, out);
}

weir_status scope_expand(binder *b, const scope *s, const ast_path *path, const expr ***values, weir_schema *names) {
    uint32_t count = path->parts.count;
    const relation *r = find_relation(s, path->parts.items, &count);
    const expr *row = NULL;
    if (count < path->parts.count) WEIR_TRY(find_value(b, s, path, path->parts.count, &row));
    if (row && row->type.id != WEIR_ROW)
        return sql_reject(b->err, path->pos, "Remove the star.", "this is %s, which has no fields",
                          weir_type_name(row->type).text);
    uint32_t first = r ? r->first : 0;
    *names = row ? (weir_schema){row->type.children, row->type.child_count}
                 : (weir_schema){s->fields + first, r ? r->count : s->count};
    *values = arena_alloc(b->memory, names->count, sizeof **values);
    for (uint32_t i = 0; i < names->count; i++) {
        (*values)[i] = expr_column(b->memory, first + i, names->fields[i].type);
        if (row) WEIR_TRY(bind_field(b, row, (ast_name){names->fields[i].name, path->pos}, &(*values)[i]));
    }
    return WEIR_OK;
}
