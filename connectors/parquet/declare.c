/* The schema of the files that are written: in the forms that Hive writes, with lists and maps as the standard has
 * them. */
#include "connectors/parquet/writing.h"
#include "weir/decimal.h"

/* The way down to a field. */
typedef struct {
    const char *path[3 * WEIR_MAX_TYPE_DEPTH + 1];
    uint32_t depth, definition, repetition;
} trail;

static void choose_form(const parquet_writer *w, written_leaf *l) {
    weir_type type = l->type;
    uint32_t length = 1;
    if (type.id == WEIR_DECIMAL) {
        while (length < sizeof(weir_decimal) && weir_decimal_power(type.precision) > (weir_decimal)1
                                                                                         << (8 * length - 1))
            length++;
        l->stored = PQ_FIXED;
    } else if (weir_type_is_timestamp(type)) {
        l->unit = w->timestamp_unit;
        l->stored = l->unit ? PQ_INT64 : PQ_INT96;
    } else if (type.id == WEIR_TIME) {
        l->unit = type.precision <= 3 ? UNIT_MILLIS : type.precision <= 6 ? UNIT_MICROS : UNIT_NANOS;
        l->stored = l->unit == UNIT_MILLIS ? PQ_INT32 : PQ_INT64;
    } else {
        l->stored = weir_type_has_length(type) ? PQ_BYTES
                    : type.id == WEIR_BOOLEAN  ? PQ_BOOLEAN
                    : type.id == WEIR_FLOAT    ? PQ_FLOAT
                    : type.id == WEIR_DOUBLE   ? PQ_DOUBLE
                    : type.id == WEIR_BIGINT   ? PQ_INT64
                                               : PQ_INT32;
    }
    l->width = parquet_width(l->stored, length);
}

static void put_time(thrift_writer *out, const written_leaf *l, bool is_instant) {
    if (l->type.id == WEIR_TIME ? l->unit != UNIT_NANOS : is_instant && l->unit != UNIT_NANOS)
        thrift_put_number(out, ELEMENT_CONVERTED, THRIFT_I32,
                          (l->type.id == WEIR_TIME ? CONVERTED_TIME_MILLIS : CONVERTED_TIMESTAMP_MILLIS) + l->unit -
                              UNIT_MILLIS);
    thrift_begin_struct(out, ELEMENT_LOGICAL);
    thrift_begin_struct(out, l->type.id == WEIR_TIME ? LOGICAL_TIME : LOGICAL_TIMESTAMP);
    thrift_put_number(out, 1, THRIFT_BOOL, is_instant);
    thrift_begin_struct(out, 2);
    thrift_begin_struct(out, l->unit);
    for (int i = 0; i < 4; i++) thrift_end_struct(out);
}

static int converted_type(weir_type type) {
    switch (type.id) {
    case WEIR_TINYINT: return CONVERTED_INT_8;
    case WEIR_SMALLINT: return CONVERTED_INT_16;
    case WEIR_DECIMAL: return CONVERTED_DECIMAL;
    case WEIR_DATE: return CONVERTED_DATE;
    case WEIR_ARRAY: return CONVERTED_LIST;
    case WEIR_MAP: return CONVERTED_MAP;
    default: return weir_type_is_text(type) ? CONVERTED_UTF8 : -1;
    }
}

/* l is NULL for a group. */
static void put_element(parquet_writer *w, trail *t, const char *name, int repetition, weir_type type,
                        uint32_t children, const written_leaf *l) {
    thrift_writer out = {.out = &w->elements, .compact = true};
    thrift_begin_struct(&out, 0);
    if (l) thrift_put_number(&out, ELEMENT_TYPE, THRIFT_I32, l->stored);
    if (l && l->stored == PQ_FIXED) thrift_put_number(&out, ELEMENT_LENGTH, THRIFT_I32, l->width);
    thrift_put_number(&out, ELEMENT_REPETITION, THRIFT_I32, repetition);
    thrift_put_text(&out, ELEMENT_NAME, name);
    if (!l) thrift_put_number(&out, ELEMENT_CHILDREN, THRIFT_I32, children);
    if (converted_type(type) >= 0) thrift_put_number(&out, ELEMENT_CONVERTED, THRIFT_I32, converted_type(type));
    if (type.id == WEIR_DECIMAL) {
        thrift_put_number(&out, ELEMENT_SCALE, THRIFT_I32, type.scale);
        thrift_put_number(&out, ELEMENT_PRECISION, THRIFT_I32, type.precision);
    }
    if (l && l->unit) put_time(&out, l, type.id == WEIR_TIMESTAMP_LTZ || (type.id == WEIR_TIMESTAMP && w->zone));
    thrift_end_struct(&out);
    w->element_count++;
    t->path[t->depth++] = name;
    t->definition += repetition != PQ_REQUIRED;
    t->repetition += repetition == PQ_REPEATED;
}

static void declare(parquet_writer *w, trail t, const char *name, int repetition, weir_type type) {
    if (type.id == WEIR_ROW) {
        put_element(w, &t, name, repetition, type, type.child_count, NULL);
        for (uint32_t i = 0; i < type.child_count; i++)
            declare(w, t, type.children[i].name, PQ_OPTIONAL, type.children[i].type);
    } else if (weir_type_is_nested(type)) {
        bool is_map = type.id == WEIR_MAP;
        w->is_choosy |= is_map;
        put_element(w, &t, name, repetition, type, 1, NULL);
        put_element(w, &t, is_map ? "key_value" : "list", PQ_REPEATED, (weir_type){0}, type.child_count, NULL);
        if (is_map) declare(w, t, "key", PQ_REQUIRED, type.children->type);
        declare(w, t, is_map ? "value" : "element", PQ_OPTIONAL, type.children[is_map].type);
    } else {
        written_leaf *l = ARENA_PUSH(&w->memory, w->leaves, w->leaf_count);
        l->type = type;
        choose_form(w, l);
        w->is_choosy |= weir_type_is_timestamp(type) && l->unit;
        put_element(w, &t, name, repetition, type, 0, l);
        l->path = arena_copy(&w->memory, t.path, t.depth * sizeof *t.path);
        l->depth = t.depth;
        l->max_definition = t.definition;
        l->max_repetition = t.repetition;
        weir_column_init(&l->values, type);
    }
}

static int chosen(const weir_options *options, const char *key, const char *const *names, int count) {
    while (--count && !(names[count] && weir_option_is(options, key, names[count]))) continue;
    return count;
}

parquet_writer *parquet_writer_new(const weir_context *context, weir_schema fields) {
    static const char *const codecs[] = {
        [PQ_SNAPPY] = "SNAPPY", [PQ_GZIP] = "GZIP", [PQ_ZSTD] = "ZSTD", [PQ_LZ4_RAW] = "LZ4_RAW"};
    static const char *const units[] = {[UNIT_MILLIS] = "millis", [UNIT_MICROS] = "micros", [UNIT_NANOS] = "nanos"};
    const weir_options *options = &context->table->options;
    parquet_writer *w = weir_alloc(1, sizeof *w);
    w->fields = fields;
    w->codec = chosen(options, "parquet.compression", codecs, WEIR_COUNT(codecs));
    w->page_bytes = (size_t)weir_option_int(options, "parquet.page.size");
    if (weir_option_bool(options, "parquet.enable.dictionary"))
        w->dictionary_bytes = (size_t)weir_option_int(options, "parquet.dictionary.page.size");
    if (weir_option_bool(options, "parquet.write.int64.timestamp"))
        w->timestamp_unit = chosen(options, "parquet.timestamp.time.unit", units, WEIR_COUNT(units));
    if (weir_option_is(options, "parquet.utc-timezone", "false")) {
        w->zone = context->zone;
        w->zone_name = weir_option_text(context->settings, "table.local-time-zone");
    }
    for (uint32_t i = 0; i < fields.count; i++)
        declare(w, (trail){0}, fields.fields[i].name, PQ_OPTIONAL, fields.fields[i].type);
    return w;
}
