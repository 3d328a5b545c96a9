#include "sql/catalog_store.h"

#include <ctype.h>

#include "common/control.h"
#include "common/options.h"
#include "common/registry.h"
#include "sql/definition.h"
#include "sql/reject.h"
#include "sql/variables.h"

static const weir_option memory_options[] = {{.key = "default-database", .fallback = "default"}, {0}};

weir_status reject_existing(const catalog_object *object, weir_sql_pos pos, weir_error *err) {
    const char *kind = object_kind_name(object->kind);
    full_name full = object->full;
    weir_error_set(err, pos, "%s '%s' already exists", kind,
                   full.name       ? full.name
                   : full.database ? full.database
                                   : full.catalog);
    weir_hint(err, "Choose another name, drop the %s first, or write IF NOT EXISTS.", kind);
    return WEIR_INVALID;
}

weir_status reject_damaged(const catalog_object *object, weir_sql_pos pos, weir_error *err) {
    return sql_reject(err, pos, "Declare it anew, after DROP or as TEMPORARY.",
                      "cannot use %s '%s' of catalog '%s': %s", object_kind_name(object->kind),
                      object->full.name ? object->full.name : object->full.database, object->full.catalog,
                      object->damage);
}

weir_status reject_full_database(const char *database, weir_sql_pos pos, weir_error *err) {
    return sql_reject(err, pos, "Add CASCADE to drop its tables and views too.", "database '%s' is not empty",
                      database);
}

static weir_status reject_type(const catalog_object *catalog, const weir_property *given, arena *memory,
                               weir_error *err) {
    suggestion nearest = {.wanted = given ? given->value : ""};
    const char *types = MEMORY_CATALOG_TYPE;
    suggest_offer(&nearest, types);
    for (uint32_t i = 0; registry_catalog_at(i); i++) {
        suggest_offer(&nearest, registry_catalog_at(i)->type);
        types = arena_format(memory, "%s, %s", types, registry_catalog_at(i)->type);
    }
    const char *hint = arena_format(memory, "The types are %s.", types);
    if (!given) return sql_reject(err, catalog->pos, hint, "catalog '%s' has no 'type' option", catalog->full.catalog);
    (void)sql_reject(err, given->value_pos, hint, "catalogs of type '%.100s' are not supported", given->value);
    return sql_suggest(err, &nearest);
}

static weir_status concealed(const catalog_store *s, weir_status status, weir_error *err) {
    arena memory = {0};
    for (uint32_t i = 0; status != WEIR_OK && i < s->written.count; i++)
        variables_conceal(&memory, &s->written.items[i], err);
    arena_release(&memory);
    return status;
}

weir_status store_declare(catalog_store *s, arena *memory, const catalog_object *catalog, const weir_options *settings,
                          weir_error *err) {
    *s = (catalog_store){.written = options_merged(memory, (ast_options){0}, catalog->definition.options),
                         .table = {.name = catalog->full.catalog, .pos = catalog->pos},
                         .context = {.table = &s->table, .settings = settings, .job_id = "", .operator_id = ""}};
    weir_options *options = &s->table.options;
    const weir_property *type = NULL;
    for (const weir_property *p = s->written.items; p < s->written.items + s->written.count; p++) {
        weir_property resolved;
        WEIR_TRY(variables_resolve(memory, p, &resolved, err));
        if (strcmp(p->key, "type") == 0)
            type = arena_copy(memory, &resolved, sizeof resolved);
        else if (strcmp(p->key, "property-version") != 0)
            *ARENA_PUSH(memory, options->properties, options->count) = resolved;
    }
    s->type = type ? registry_find_catalog(type->value) : NULL;
    if (!s->type && !(type && strcmp(type->value, MEMORY_CATALOG_TYPE) == 0))
        return reject_type(catalog, type, memory, err);
    options->table = s->type ? s->type->options : memory_options;
    WEIR_TRY(weir_zone_find("UTC", &s->context.zone, err));
    return concealed(
        s, options_validate(options, arena_format(memory, "a catalog of type '%s'", type->value), catalog->pos, err),
        err);
}

/* A connection that has failed is not asked again. */
static weir_status outcome(catalog_store *s, weir_status status, weir_error *err) {
    if (status == WEIR_OK) return status;
    store_rest(s);
    weir_error_prefix(err, "catalog '%s'", s->table.name);
    if (!err->pos.line) err->pos = s->table.pos;
    return concealed(s, status, err);
}

weir_status store_connect(catalog_store *s, weir_error *err) {
    if (s->connection) return WEIR_OK;
    s->context.control = control_new(false);
    void *connection;
    weir_status status = s->type->open(&s->context, &connection, err);
    if (status == WEIR_OK) s->connection = connection;
    return outcome(s, status, err);
}

void store_rest(catalog_store *s) {
    if (s->connection) s->type->close(s->connection);
    if (s->context.control) control_free(s->context.control);
    s->connection = NULL;
    s->context.control = NULL;
}

typedef struct {
    weir_entry_receiver receiver;
    arena *memory;
    weir_entry *entries;
    uint32_t count;
} collector;

static void keep(arena *memory, const char **text) {
    if (*text) *text = arena_strdup(memory, *text);
}

static void collect(weir_entry_receiver *receiver, const weir_entry *given) {
    collector *c = (collector *)receiver;
    weir_entry *e = ARENA_PUSH(c->memory, c->entries, c->count);
    *e = *given;
    const char **texts[] = {&e->database, &e->name, &e->comment, &e->query, &e->expanded_query, &e->damage};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) keep(c->memory, texts[i]);
    weir_property *properties = arena_alloc(c->memory, e->property_count, sizeof *properties);
    for (uint32_t i = 0; i < e->property_count; i++)
        properties[i] = (weir_property){.key = arena_strdup(c->memory, e->properties[i].key),
                                        .value = arena_strdup(c->memory, e->properties[i].value)};
    weir_view_column *columns = arena_alloc(c->memory, e->column_count, sizeof *columns);
    for (uint32_t i = 0; i < e->column_count; i++) {
        columns[i] = e->columns[i];
        keep(c->memory, &columns[i].name);
        keep(c->memory, &columns[i].type);
        keep(c->memory, &columns[i].comment);
    }
    e->properties = properties;
    e->columns = columns;
}

static weir_status read_entry(catalog_store *s, arena *memory, full_name full, const weir_entry **out,
                              weir_error *err) {
    collector c = {{collect}, .memory = memory};
    WEIR_TRY(store_connect(s, err));
    WEIR_TRY(outcome(s, s->type->read(s->connection, full.database, full.name, &c.receiver, err), err));
    *out = c.entries;
    return WEIR_OK;
}

static bool is_hive(const catalog_store *s) {
    return strcmp(s->type->type, "hive") == 0;
}

full_name store_spelling(const catalog_store *s, arena *memory, full_name full) {
    const char **parts[] = {&full.database, &full.name};
    for (size_t i = 0; is_hive(s) && i < WEIR_COUNT(parts) && *parts[i]; i++) {
        char *small = arena_strdup(memory, *parts[i]);
        for (char *at = small; *at; at++) *at = (char)tolower((uint8_t)*at);
        *parts[i] = small;
    }
    return full;
}

/* One that repeats the catalog's own gets the form that the user wrote, so that LIKE copies no password. */
static void keep_literal(const catalog_store *s, arena *memory, weir_property *option) {
    const weir_property *own = weir_option_given(&s->table.options, option->key);
    bool repeats = own && strcmp(own->value, option->value) == 0;
    option->value = variables_escape(memory, option->value);
    for (uint32_t i = 0; repeats && i < s->written.count; i++)
        if (strcmp(s->written.items[i].key, option->key) == 0) option->value = s->written.items[i].value;
}

weir_status store_read(catalog_store *s, arena *memory, full_name full, weir_sql_pos pos, const catalog_object **out,
                       weir_error *err) {
    const weir_entry *entry;
    *out = NULL;
    WEIR_TRY(read_entry(s, memory, full, &entry, err));
    if (!entry) return WEIR_OK;
    catalog_object object = object_from_entry(memory, s->table.name, entry, pos);
    for (uint32_t i = 0; !s->type->write && i < object.definition.options.count; i++)
        keep_literal(s, memory, &object.definition.options.items[i]);
    *out = arena_copy(memory, &object, sizeof object);
    return WEIR_OK;
}

weir_status store_list(catalog_store *s, arena *memory, const char *database, weir_entry **out, uint32_t *count,
                       weir_error *err) {
    collector c = {{collect}, .memory = memory};
    WEIR_TRY(store_connect(s, err));
    WEIR_TRY(outcome(s, s->type->list(s->connection, database, &c.receiver, err), err));
    *out = c.entries;
    *count = c.count;
    return WEIR_OK;
}

/* Hive itself reads what a metastore keeps of a database or of a Hive table, and it knows no ${NAME}. */
static weir_status resolve_for_hive(const catalog_store *s, arena *memory, weir_entry *entry, weir_error *err) {
    weir_options all = {.properties = (weir_property *)entry->properties, .count = entry->property_count};
    const weir_property *connector = weir_option_given(&all, "connector");
    if (!is_hive(s) || (entry->name && !(connector && strcmp(connector->value, "hive") == 0))) return WEIR_OK;
    for (weir_property *p = all.properties; p < all.properties + all.count; p++)
        if (p->value_pos.line) WEIR_TRY(variables_resolve(memory, p, p, err));
    return WEIR_OK;
}

static weir_status checked_entry(catalog_store *s, arena *memory, const catalog_object *object, weir_entry *entry,
                                 weir_error *err) {
    WEIR_TRY(object_to_entry(memory, object, entry, err));
    WEIR_TRY(resolve_for_hive(s, memory, entry, err));
    WEIR_TRY(store_connect(s, err));
    weir_status status = s->type->check(s->connection, entry, err);
    if (status != WEIR_OK && !err->pos.line) err->pos = object->pos;
    return outcome(s, status, err);
}

weir_status store_check(catalog_store *s, arena *memory, const catalog_object *object, weir_error *err) {
    return checked_entry(s, memory, object, &(weir_entry){0}, err);
}

static weir_status write_object(catalog_store *s, arena *memory, const weir_entry *old, const catalog_object *object,
                                weir_error *err) {
    weir_entry entry;
    if (object) WEIR_TRY(checked_entry(s, memory, object, &entry, err));
    return outcome(s, s->type->write(s->connection, old, object ? &entry : NULL, err), err);
}

static weir_status reject_overtaken(const catalog_change *change, arena *memory, weir_error *err) {
    return sql_reject(err, change->statement->name.pos, "Look at what it holds now, and run the statement again.",
                      "another client has changed %s since the script was planned",
                      full_name_text(memory, change->full));
}

static weir_status drop(const catalog_change *change, arena *memory, const weir_entry *old, weir_error *err) {
    catalog_store *s = change->store;
    weir_entry *contents = NULL;
    uint32_t count = 0;
    if (old->is_view != (change->statement->object == AST_VIEW)) return reject_overtaken(change, memory, err);
    if (!old->name) WEIR_TRY(store_list(s, memory, old->database, &contents, &count, err));
    if (count && !change->statement->cascades)
        return reject_full_database(old->database, change->statement->name.pos, err);
    for (uint32_t i = 0; i < count; i++) WEIR_TRY(write_object(s, memory, &contents[i], NULL, err));
    return write_object(s, memory, old, NULL, err);
}

static bool are_alike(arena *memory, const catalog_object *a, const catalog_object *b) {
    weir_entry x, y;
    weir_error ignored;
    if (object_to_entry(memory, a, &x, &ignored) != WEIR_OK || object_to_entry(memory, b, &y, &ignored) != WEIR_OK)
        return false;
    ast_options first = {(weir_property *)x.properties, x.property_count};
    ast_options both = options_merged(memory, first, (ast_options){(weir_property *)y.properties, y.property_count});
    bool alike = x.is_view == y.is_view && x.property_count == y.property_count && both.count == first.count;
    for (uint32_t i = 0; alike && i < first.count; i++) alike = strcmp(first.items[i].value, both.items[i].value) == 0;
    return alike;
}

/* A change of options, comment or name applies to whatever is there. One of columns was bound for what was there. */
static weir_status alter(const catalog_change *change, arena *memory, const weir_entry *old, bool lenient,
                         weir_error *err) {
    const ast_statement *statement = change->statement;
    catalog_object now = object_from_entry(memory, change->full.catalog, old, statement->name.pos);
    if (now.damage) return reject_damaged(&now, now.pos, err);
    if (statement->alteration > AST_ALTER_RENAME) {
        if (are_alike(memory, &now, change->before))
            return write_object(change->store, memory, old, change->after, err);
        return lenient ? WEIR_OK : reject_overtaken(change, memory, err);
    }
    WEIR_TRY(definition_alter(memory, &now.definition, statement, err));
    if (statement->alteration == AST_ALTER_RENAME) {
        const catalog_object *other;
        WEIR_TRY(store_read(change->store, memory, change->after->full, now.pos, &other, err));
        if (other && strcmp(other->full.name, now.full.name) != 0)
            return reject_existing(other, statement->new_name.pos, err);
        now.full = change->after->full;
    }
    return write_object(change->store, memory, old, &now, err);
}

static weir_status apply(const catalog_change *change, arena *memory, bool repeated, weir_error *err) {
    const ast_statement *statement = change->statement;
    if (statement->object == AST_CATALOG) return WEIR_OK;
    bool lenient = repeated || statement->lenient;
    const weir_entry *old;
    WEIR_TRY(read_entry(change->store, memory, change->full, &old, err));
    if (statement->kind == AST_CREATE && !old) return write_object(change->store, memory, NULL, change->after, err);
    if (statement->kind == AST_CREATE)
        return lenient ? WEIR_OK : reject_existing(change->after, statement->name.pos, err);
    if (!old || !change->before) return lenient ? WEIR_OK : reject_overtaken(change, memory, err);
    return statement->kind == AST_DROP ? drop(change, memory, old, err) : alter(change, memory, old, repeated, err);
}

weir_status store_carry_out(const catalog_change *change, bool lenient, weir_error *err) {
    catalog_store *s = change->store;
    arena memory = {0};
    weir_status status = store_connect(s, err);
    if (status == WEIR_OK) status = outcome(s, s->type->begin(s->connection, err), err);
    bool has_begun = status == WEIR_OK;
    if (has_begun) status = apply(change, &memory, lenient, err);
    /* What the catalog has against the change is about the statement, and not about the catalog's declaration. */
    if (has_begun && status == WEIR_INVALID && memcmp(&err->pos, &s->table.pos, sizeof err->pos) == 0)
        err->pos = change->statement->name.pos;
    if (status == WEIR_OK) status = outcome(s, s->type->commit(s->connection, err), err);
    store_rest(s);
    arena_release(&memory);
    return status;
}

const char *change_title(arena *memory, const catalog_change *change) {
    static const char *const verbs[] = {[AST_CREATE] = "CREATE", [AST_DROP] = "DROP", [AST_ALTER] = "ALTER"};
    static const char *const objects[] = {"CATALOG", "DATABASE", "TABLE", "VIEW"};
    return arena_format(memory, "%s %s %s", verbs[change->statement->kind], objects[change->statement->object],
                        full_name_text(memory, change->full));
}
