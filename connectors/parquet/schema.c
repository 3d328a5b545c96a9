/* Matches the declared columns with a file's tree of fields, by name. */
#include <strings.h>

#include "connectors/parquet/reading.h"
#include "weir/text.h"

#define MAX_DEPTH (3 * WEIR_MAX_TYPE_DEPTH)

typedef struct element {
    const char *name;
    bool is_repeated;
    leaf facts; /* its levels and logical type; all else only if it has no children */
    struct element *children;
    uint32_t child_count;
} element;

typedef struct {
    reading *r;
    thrift_walk elements;
    const weir_zone *writer_zone; /* in which INT96 instants are wall clocks, or NULL if they are that as they stand */
    const char *column;
    weir_error *err;
} matcher;

static void read_converted(leaf *l, const thrift_value *fields) {
    int64_t converted = fields[ELEMENT_CONVERTED].type ? fields[ELEMENT_CONVERTED].number : -1;
    bool is_time = converted == CONVERTED_TIME_MILLIS || converted == CONVERTED_TIME_MICROS;
    l->is_instant = converted == CONVERTED_TIMESTAMP_MILLIS || converted == CONVERTED_TIMESTAMP_MICROS;
    l->unit = converted == CONVERTED_TIME_MILLIS || converted == CONVERTED_TIMESTAMP_MILLIS ? UNIT_MILLIS : UNIT_MICROS;
    l->is_unsigned = converted >= CONVERTED_UINT_8 && converted <= CONVERTED_UINT_64;
    l->scale = (int)fields[ELEMENT_SCALE].number;
    l->logical = l->is_instant                                                    ? LOGICAL_TIMESTAMP
                 : is_time                                                        ? LOGICAL_TIME
                 : converted == CONVERTED_DATE                                    ? LOGICAL_DATE
                 : converted == CONVERTED_DECIMAL                                 ? LOGICAL_DECIMAL
                 : converted == CONVERTED_LIST                                    ? LOGICAL_LIST
                 : converted == CONVERTED_MAP || converted == CONVERTED_MAP_ENTRY ? LOGICAL_MAP
                                                                                  : LOGICAL_NONE;
}

static int chosen_id(thrift_value choice, thrift_value *out) {
    thrift_walk walk = thrift_open(choice);
    return thrift_next(&walk, out) ? walk.id : 0;
}

static void read_logical(leaf *l, thrift_value choice) {
    thrift_value chosen, fields[3];
    l->logical = chosen_id(choice, &chosen);
    thrift_fields(chosen, fields, WEIR_COUNT(fields));
    l->scale = (int)fields[1].number;
    l->is_instant = fields[1].number;
    l->unit = chosen_id(fields[2], &chosen);
    l->is_unsigned = l->logical == LOGICAL_INTEGER && !fields[2].number;
}

static weir_status read_element(matcher *m, const leaf *parent, int depth, element *e) {
    thrift_value raw, fields[ELEMENT_FIELDS];
    if (depth > MAX_DEPTH) return parquet_damaged(m->err, "its columns are nested too deeply");
    if (!thrift_next(&m->elements, &raw)) return parquet_damaged(m->err, "its schema ends early");
    thrift_fields(raw, fields, ELEMENT_FIELDS);
    int64_t repetition = depth ? fields[ELEMENT_REPETITION].number : PQ_REQUIRED,
            children = fields[ELEMENT_CHILDREN].number;
    int64_t type = fields[ELEMENT_TYPE].number, length = fields[ELEMENT_LENGTH].number;
    if ((uint64_t)children > m->elements.left || (uint64_t)type > PQ_FIXED ||
        (type == PQ_FIXED && (length < 1 || length > INT32_MAX)))
        return parquet_damaged(m->err, "its schema makes no sense");
    e->name = arena_copy(&m->r->memory, fields[ELEMENT_NAME].bytes.data, fields[ELEMENT_NAME].bytes.size);
    e->is_repeated = repetition == PQ_REPEATED;
    e->facts = (leaf){.type = (parquet_type)type,
                      .width = parquet_width((parquet_type)type, (uint32_t)length),
                      .max_definition = parent->max_definition + (repetition != PQ_REQUIRED),
                      .max_repetition = parent->max_repetition + e->is_repeated};
    read_converted(&e->facts, fields);
    if (fields[ELEMENT_LOGICAL].type) read_logical(&e->facts, fields[ELEMENT_LOGICAL]);
    if (!children && depth) e->facts.index = m->r->chunk_count++;
    while (e->child_count < children)
        WEIR_TRY(read_element(m, &e->facts, depth + 1, ARENA_PUSH(&m->r->memory, e->children, e->child_count)));
    return WEIR_OK;
}

static const element *find_child(const element *parent, const char *name) {
    const element *found = NULL;
    for (uint32_t i = 0; i < parent->child_count; i++) {
        if (strcmp(parent->children[i].name, name) == 0) return &parent->children[i];
        if (!found && strcasecmp(parent->children[i].name, name) == 0) found = &parent->children[i];
    }
    return found;
}

static const char *natural_type(const element *e) {
    static const char *const names[] = {"BOOLEAN", "INT",    "BIGINT",          "TIMESTAMP(9)",
                                        "FLOAT",   "DOUBLE", "STRING or BYTES", "BYTES"};
    switch (e->facts.logical) {
    case LOGICAL_MAP: return "MAP";
    case LOGICAL_LIST: return "ARRAY";
    case LOGICAL_DECIMAL: return "DECIMAL";
    case LOGICAL_DATE: return "DATE";
    case LOGICAL_TIME: return "TIME";
    case LOGICAL_TIMESTAMP: return "TIMESTAMP";
    default: return e->child_count ? "ROW" : names[e->facts.type];
    }
}

static weir_status fail_type(const matcher *m, const char *stored, weir_type type) {
    weir_error_set(m->err, (weir_sql_pos){0}, "column \"%s\" has %s in the file, where %s is declared", m->column,
                   stored, weir_type_name(type).text);
    weir_hint(m->err, "Declare the type that the file has, and use CAST in the query.");
    return WEIR_INVALID;
}

static const weir_zone *zone_of(const matcher *m, const leaf *l) {
    const weir_context *context = m->r->scan.context;
    bool wants_instant = l->declared.id == WEIR_TIMESTAMP_LTZ;
    if (weir_option_bool(&context->table->options, "parquet.utc-timezone")) return NULL;
    if (l->type == PQ_INT96) return wants_instant ? NULL : m->writer_zone;
    return l->is_instant == wants_instant ? NULL : context->zone;
}

static weir_status bind_leaf(matcher *m, const element *e, weir_type type) {
    leaf l = e->facts;
    l.name = m->column;
    l.declared = type;
    if (e->child_count || !parquet_can_convert(&l)) return fail_type(m, natural_type(e), type);
    l.zone = zone_of(m, &l);
    weir_column_init(&l.dictionary, type);
    weir_column_init(&l.values, type);
    *ARENA_PUSH(&m->r->memory, m->r->leaves, m->r->leaf_count) = l;
    return WEIR_OK;
}

static weir_status bind_node(matcher *m, const element *e, bool is_entry, weir_type type, node *out);

/* Old writers have no level between the repeated field and the element. */
static weir_status bind_array(matcher *m, const element *e, bool is_entry, node *out) {
    out->is_never_null = e->is_repeated && !is_entry;
    const element *entry = out->is_never_null ? e : e->children;
    if (!out->is_never_null && (e->facts.logical != LOGICAL_LIST || e->child_count != 1 || !entry->is_repeated))
        return fail_type(m, natural_type(e), out->type);
    out->repetition = entry->facts.max_repetition;
    const char *ending = strrchr(entry->name, '_');
    bool is_element = out->is_never_null || entry->child_count != 1 || entry->children->is_repeated ||
                      strcmp(entry->name, "array") == 0 || (ending && strcmp(ending, "_tuple") == 0);
    return bind_node(m, is_element ? entry : entry->children, is_element, out->type.children->type, out->children);
}

static weir_status bind_map(matcher *m, const element *e, node *out) {
    const element *entry = e->children;
    if (e->facts.logical != LOGICAL_MAP || e->child_count != 1 || !entry->is_repeated || !entry->child_count)
        return fail_type(m, natural_type(e), out->type);
    out->repetition = entry->facts.max_repetition;
    WEIR_TRY(bind_node(m, entry->children, false, out->type.children[0].type, out->children));
    return bind_node(m, entry->child_count > 1 ? entry->children + 1 : NULL, false, out->type.children[1].type,
                     out->children + 1);
}

static weir_status bind_row(matcher *m, const element *e, node *out) {
    if (!e->child_count || e->facts.logical == LOGICAL_LIST || e->facts.logical == LOGICAL_MAP)
        return fail_type(m, natural_type(e), out->type);
    for (uint32_t i = 0; i < out->type.child_count; i++)
        WEIR_TRY(bind_node(m, find_child(e, out->type.children[i].name), false, out->type.children[i].type,
                           &out->children[i]));
    return m->r->leaf_count > out->first_leaf ? WEIR_OK : fail_type(m, "a ROW of other fields", out->type);
}

/* is_entry: that it is repeated has been dealt with. */
static weir_status bind_node(matcher *m, const element *e, bool is_entry, weir_type type, node *out) {
    *out = (node){.type = type, .first_leaf = m->r->leaf_count};
    if (!e && !m->r->missing) m->r->missing = m->column;
    if (!e) return type.not_null ? fail_type(m, "nothing", type) : WEIR_OK;
    out->children = arena_alloc(&m->r->memory, type.child_count, sizeof *out->children);
    out->definition = e->facts.max_definition;
    if (e->is_repeated && !is_entry && type.id != WEIR_ARRAY) return fail_type(m, "ARRAY", type);
    WEIR_TRY(type.id == WEIR_ARRAY ? bind_array(m, e, is_entry, out)
             : type.id == WEIR_MAP ? bind_map(m, e, out)
             : type.id == WEIR_ROW ? bind_row(m, e, out)
                                   : bind_leaf(m, e, type));
    out->leaf_count = m->r->leaf_count - out->first_leaf;
    return WEIR_OK;
}

/* Java's writers turn a wall clock into an instant, and others store it as it is. */
static weir_status find_writer_zone(matcher *m, const thrift_value *footer) {
    const weir_context *context = m->r->scan.context;
    const char *creator = arena_copy(&m->r->memory, footer[FILE_CREATOR].bytes.data, footer[FILE_CREATOR].bytes.size);
    if (strncmp(creator, "parquet-mr", strlen("parquet-mr")) == 0 ||
        weir_option_given(&context->table->options, "parquet.utc-timezone"))
        m->writer_zone = context->zone;
    thrift_value pair;
    for (thrift_walk walk = thrift_open(footer[FILE_KEYS]); thrift_next(&walk, &pair);) {
        if (!weir_bytes_equal(thrift_field(pair, 1).bytes, weir_bytes_of(PARQUET_ZONE_KEY))) continue;
        weir_bytes name = thrift_field(pair, 2).bytes;
        WEIR_TRY(weir_zone_find(arena_copy(&m->r->memory, name.data, name.size), &m->writer_zone, m->err));
    }
    return WEIR_OK;
}

weir_status parquet_bind(reading *r, const thrift_value *footer, weir_error *err) {
    matcher m = {.r = r, .elements = thrift_open(footer[FILE_SCHEMA]), .err = err};
    element root = {0};
    WEIR_TRY(read_element(&m, &(leaf){0}, 0, &root));
    WEIR_TRY(find_writer_zone(&m, footer));
    weir_schema fields = r->scan.fields;
    r->columns = arena_alloc(&r->memory, fields.count, sizeof *r->columns);
    bool has_any = false;
    for (uint32_t i = 0; i < fields.count; i++) {
        const element *e = find_child(&root, m.column = fields.fields[i].name);
        has_any |= e != NULL;
        if (r->scan.columns[i] != PARQUET_UNWANTED)
            WEIR_TRY(bind_node(&m, e, false, fields.fields[i].type, &r->columns[i]));
    }
    if (has_any) return WEIR_OK;
    const char *first =
        root.child_count && weir_utf8_is_valid(weir_bytes_of(root.children->name)) ? root.children->name : "";
    weir_error_set(err, (weir_sql_pos){0}, "it has none of the table's columns: its first is \"%.200s\"", first);
    weir_hint(err, "Columns are found by name. Declare those that the file has.");
    return WEIR_INVALID;
}
