/* Row groups and footers. A nested column is first taken apart into its leaves. */
#include "connectors/parquet/writing.h"

static uint32_t count_leaves(weir_type type) {
    uint32_t count = !type.child_count;
    for (uint32_t i = 0; i < type.child_count; i++) count += count_leaves(type.children[i].type);
    return count;
}

static void add_entry(written_leaf *l, weir_bytes value, uint32_t definition, uint32_t repetition) {
    weir_column_append_value(&l->values, value);
    weir_buffer_append(&l->definitions, &definition, sizeof definition);
    weir_buffer_append(&l->repetitions, &repetition, sizeof repetition);
}

typedef struct {
    uint32_t definition; /* reached by all that holds the value */
    uint32_t repetition; /* of its first entry */
    uint32_t lists;      /* around it */
} levels;

/* Returns the leaf after the type's last. */
static written_leaf *shred(written_leaf *first, weir_type type, weir_bytes value, bool is_required, levels at) {
    at.definition += value.data && !is_required;
    if (!value.data || !value.size || !weir_type_is_nested(type)) {
        written_leaf *end = first + count_leaves(type);
        for (written_leaf *l = first; l < end; l++)
            add_entry(l, weir_type_is_nested(type) ? WEIR_NO_VALUE : value, at.definition, at.repetition);
        return end;
    }
    at.definition += type.id != WEIR_ROW;
    at.lists += type.id != WEIR_ROW;
    written_leaf *next = first;
    weir_bytes item;
    for (size_t i = 0; weir_item_next(&value, &item); i++) {
        if (i && i % type.child_count == 0) {
            at.repetition = at.lists;
            next = first;
        }
        next = shred(next, weir_item_type(type, i), item, type.id == WEIR_MAP && i % 2 == 0, at);
    }
    return next;
}

static const char *find_fault(parquet_writer *w, const written_leaf *first, weir_type type, weir_bytes value) {
    if (!value.data) return NULL;
    w->page.size = 0;
    if (weir_type_is_timestamp(type) && !parquet_store(w, first, value, &w->page))
        return "a timestamp that 'parquet.timestamp.time.unit' cannot hold";
    const char *fault = NULL;
    const written_leaf *next = first;
    weir_bytes item;
    for (size_t i = 0; type.child_count && !fault && weir_item_next(&value, &item); i++) {
        if (i % type.child_count == 0) next = first;
        fault = type.id == WEIR_MAP && i % 2 == 0 && !item.data ? "a NULL as the key of a MAP"
                                                                : find_fault(w, next, weir_item_type(type, i), item);
        next += count_leaves(weir_item_type(type, i));
    }
    return fault;
}

bool parquet_writer_is_choosy(const parquet_writer *w) {
    return w->is_choosy;
}

bool parquet_writer_takes(parquet_writer *w, const weir_batch *rows, const uint32_t *columns, uint32_t row,
                          weir_error *err) {
    const written_leaf *first = w->leaves;
    for (uint32_t i = 0; i < w->fields.count; first += count_leaves(w->fields.fields[i++].type)) {
        const char *fault =
            find_fault(w, first, w->fields.fields[i].type, weir_column_value(&rows->columns[columns[i]], row));
        if (!fault) continue;
        weir_error_set(err, (weir_sql_pos){0}, "column \"%s\" has %s", w->fields.fields[i].name, fault);
        return false;
    }
    return true;
}

static void begin_file(const parquet_tally *tally, weir_buffer *out) {
    if (!tally->offset) weir_buffer_append_text(out, PARQUET_MAGIC);
}

void parquet_write_group(parquet_writer *w, parquet_tally *tally, const weir_batch *rows, weir_buffer *out) {
    size_t start = out->size, unpacked_bytes = 0;
    begin_file(tally, out);
    thrift_writer footer = {.out = &tally->groups, .compact = true};
    thrift_begin_struct(&footer, 0);
    thrift_begin_list(&footer, GROUP_CHUNKS, THRIFT_STRUCT, w->leaf_count);
    written_leaf *l = w->leaves;
    for (uint32_t i = 0; i < w->fields.count; i++) {
        weir_type type = w->fields.fields[i].type;
        const weir_column *column = &rows->columns[i];
        for (uint32_t row = 0; type.child_count && row < column->length; row++)
            shred(l, type, weir_column_value(column, row), false, (levels){0});
        for (const written_leaf *end = l + count_leaves(type); l < end; l++) {
            unpacked_bytes += parquet_write_chunk(w, l, type.child_count ? &l->values : column,
                                                  tally->offset + out->size - start, &footer, out);
            weir_column_truncate(&l->values, 0);
            l->definitions.size = l->repetitions.size = 0;
        }
    }
    thrift_put_number(&footer, GROUP_BYTES, THRIFT_I64, (int64_t)unpacked_bytes);
    thrift_put_number(&footer, GROUP_ROWS, THRIFT_I64, weir_batch_rows(rows));
    thrift_end_struct(&footer);
    tally->group_count++;
    tally->rows += weir_batch_rows(rows);
    tally->offset += out->size - start;
}

static void put_pair(thrift_writer *footer, const char *key, const char *value) {
    thrift_begin_struct(footer, 0);
    thrift_put_text(footer, 1, key);
    thrift_put_text(footer, 2, value);
    thrift_end_struct(footer);
}

void parquet_write_footer(parquet_writer *w, parquet_tally *tally, weir_buffer *out) {
    begin_file(tally, out);
    size_t start = out->size;
    thrift_writer footer = {.out = out, .compact = true};
    thrift_begin_struct(&footer, 0);
    thrift_put_number(&footer, FILE_VERSION, THRIFT_I32, 1);
    thrift_begin_list(&footer, FILE_SCHEMA, THRIFT_STRUCT, w->element_count + 1);
    thrift_begin_struct(&footer, 0);
    thrift_put_text(&footer, ELEMENT_NAME, "schema");
    thrift_put_number(&footer, ELEMENT_CHILDREN, THRIFT_I32, w->fields.count);
    thrift_end_struct(&footer);
    weir_buffer_append(out, w->elements.data, w->elements.size);
    parquet_put_groups(&footer, tally);
    thrift_begin_list(&footer, FILE_KEYS, THRIFT_STRUCT, 1 + (w->zone != NULL));
    /* Otherwise Hive takes dates before 1582 to be Julian. */
    put_pair(&footer, "writer.date.proleptic", "true");
    if (w->zone) put_pair(&footer, PARQUET_ZONE_KEY, w->zone_name);
    thrift_put_text(&footer, FILE_CREATOR, "weir version " WEIR_VERSION " (build release)");
    thrift_begin_list(&footer, FILE_ORDERS, THRIFT_STRUCT, w->leaf_count);
    for (uint32_t i = 0; i < w->leaf_count; i++) {
        thrift_begin_struct(&footer, 0);
        thrift_begin_struct(&footer, 1); /* the order of its type */
        thrift_end_struct(&footer);
        thrift_end_struct(&footer);
    }
    thrift_end_struct(&footer);
    parquet_seal(out, start);
}

void parquet_writer_free(parquet_writer *w) {
    for (uint32_t i = 0; i < w->leaf_count; i++) {
        weir_column_free(&w->leaves[i].values);
        weir_buffer_free(&w->leaves[i].definitions);
        weir_buffer_free(&w->leaves[i].repetitions);
    }
    weir_buffer *buffers[] = {&w->elements, &w->plain,  &w->starts, &w->indexes, &w->slots,
                              &w->distinct, &w->levels, &w->page,   &w->packed};
    for (size_t i = 0; i < WEIR_COUNT(buffers); i++) weir_buffer_free(buffers[i]);
    parquet_compression_free(&w->compression);
    arena_release(&w->memory);
    free(w);
}
