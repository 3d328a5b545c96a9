#include "connectors/mysql_cdc/succession.h"

#include "connectors/mysql/charset.h"
#include "connectors/mysql_cdc/position.h"

static int integer_bytes(const mysql_column *column) {
    switch (column->storage) {
    case MYSQL_TYPE_TINY: return 1;
    case MYSQL_TYPE_SHORT: return 2;
    case MYSQL_TYPE_INT24: return 3;
    case MYSQL_TYPE_LONG: return 4;
    default: return 8;
    }
}

static uint64_t capacity_of(const mysql_column *column) {
    if (column->storage != MYSQL_TYPE_BLOB) return column->length;
    return strstr(column->type, "tiny")     ? 0xFF
           : strstr(column->type, "medium") ? 0xFFFFFF
           : strstr(column->type, "long")   ? 0xFFFFFFFF
                                            : 0xFFFF;
}

static bool same_label(weir_bytes a, weir_bytes b, bool in_same_place) {
    weir_bytes unknown = weir_bytes_of(MYSQL_UNKNOWN_LABEL);
    return weir_bytes_equal(a, b) || (in_same_place && (weir_bytes_equal(a, unknown) || weir_bytes_equal(b, unknown)));
}

/* A SET prints its labels in their order, so that must stay. */
static bool keeps_labels(const mysql_column *a, const mysql_column *b) {
    for (uint32_t i = 0, k = 0; i < a->label_count; i++) {
        if (a->kind == MYSQL_KIND_ENUM) k = 0;
        while (k < b->label_count && !same_label(a->labels[i], b->labels[k], i == k)) k++;
        if (k == b->label_count) return false;
    }
    return true;
}

static bool same_charset(const mysql_column *a, const mysql_column *b) {
    return strcmp(a->charset, b->charset) == 0 ||
           (mysql_charset_is_utf8(a->charset) && mysql_charset_is_utf8(b->charset));
}

static bool keeps_bytes(const mysql_column *a, const mysql_column *b, bool may_narrow) {
    if (a->form != b->form) return false;
    /* CHAR drops spaces at the end, and BINARY adds zeros. */
    if (b->storage == MYSQL_TYPE_STRING &&
        (a->storage != b->storage || (a->kind == MYSQL_KIND_BINARY && a->length != b->length)))
        return false;
    bool holds_characters = same_charset(a, b) || !*a->charset || !*b->charset || mysql_charset_is_utf8(b->charset);
    return may_narrow || (capacity_of(b) >= capacity_of(a) && holds_characters);
}

static bool holds_range(const mysql_column *a, const mysql_column *b) {
    if (b->is_unsigned && !a->is_unsigned) return false;
    if (a->kind == MYSQL_KIND_DECIMAL) return b->length - b->scale >= a->length - a->scale;
    return integer_bytes(b) >= integer_bytes(a) + (a->is_unsigned && !b->is_unsigned);
}

/* As text, 1.5 and 1.50 differ. */
static bool keeps_values(const mysql_column *a, const mysql_column *b, bool as_text, bool may_narrow) {
    if (b->kind == MYSQL_KIND_TEXT && b->form == MYSQL_FORM_PLAIN && a->label_count) return may_narrow;
    if (as_text && (a->zerofill != b->zerofill || (a->zerofill && a->length != b->length))) return false;
    if (a->kind == MYSQL_KIND_INTEGER && b->kind == MYSQL_KIND_DECIMAL) return may_narrow && !(as_text && b->scale);
    if (a->kind != b->kind) return false;
    switch (a->kind) {
    case MYSQL_KIND_INTEGER:
    case MYSQL_KIND_DECIMAL:
        return (as_text ? b->scale == a->scale : b->scale >= a->scale) && (may_narrow || holds_range(a, b));
    case MYSQL_KIND_REAL:
        if (a->storage == b->storage && a->length == b->length && a->scale == b->scale) return true;
        return !as_text && !b->length && b->storage == MYSQL_TYPE_DOUBLE;
    case MYSQL_KIND_ENUM:
    case MYSQL_KIND_SET: return keeps_labels(a, b);
    case MYSQL_KIND_TEXT:
    case MYSQL_KIND_BINARY: return keeps_bytes(a, b, may_narrow);
    case MYSQL_KIND_BIT: return (a->length + 7) / 8 == (b->length + 7) / 8 && b->length >= a->length;
    case MYSQL_KIND_YEAR: return true;
    default: return as_text ? b->length == a->length : b->length >= a->length;
    }
}

static bool is_in_key(const mysql_table *table, const char *column) {
    int32_t index = mysql_table_find(table, column);
    for (uint32_t i = 0; i < table->key_count; i++)
        if ((int32_t)table->key[i].column == index) return true;
    return false;
}

static weir_status hint_remedy(const mysql_table *table, const char *column, weir_error *err) {
    return binlog_hint_start_anew(err, is_in_key(table, column)
                                           ? "Rows are told apart by that column."
                                           : "To go on without the column, take it out of the script and resume. Or:");
}

weir_status cdc_lose_column(const cdc_scope *scope, const mysql_table *table, const char *column, weir_error *err) {
    if (!cdc_scope_field(scope, column) && !is_in_key(table, column)) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "column \"%s\" was dropped, renamed or computed anew", column);
    return hint_remedy(table, column, err);
}

weir_status cdc_succeed(const cdc_scope *scope, const mysql_table *earlier, mysql_table *later, bool may_narrow,
                        arena *memory, weir_error *err) {
    for (const mysql_column *old = earlier->columns; old != earlier->columns + earlier->column_count; old++) {
        const weir_field *field = cdc_scope_field(scope, old->name);
        if (!field && !is_in_key(earlier, old->name)) continue;
        int32_t found = mysql_table_find(later, old->name);
        if (found < 0) return cdc_lose_column(scope, earlier, old->name, err);
        if (keeps_values(old, &later->columns[found], field && weir_type_is_text(field->type), may_narrow)) continue;
        weir_error_set(err, (weir_sql_pos){0},
                       "column \"%s\" went from type %s to %s, which may have changed its values", old->name, old->type,
                       later->columns[found].type);
        return hint_remedy(earlier, old->name, err);
    }
    if (!later->key_count || !cdc_keys_have_same_columns(earlier, later)) later->key_name = earlier->key_name;
    later->key = arena_alloc(memory, earlier->key_count, sizeof *later->key);
    later->key_count = earlier->key_count;
    for (uint32_t i = 0; i < earlier->key_count; i++) {
        const char *name = earlier->columns[earlier->key[i].column].name;
        later->key[i] = (mysql_key_part){(uint32_t)mysql_table_find(later, name), earlier->key[i].descending};
    }
    return WEIR_OK;
}

bool cdc_keys_have_same_columns(const mysql_table *a, const mysql_table *b) {
    for (uint32_t i = 0; i < a->key_count; i++)
        if (!is_in_key(b, a->columns[a->key[i].column].name)) return false;
    return a->key_count == b->key_count;
}

static bool orders_alike(const mysql_column *a, const mysql_column *b, bool same_collation) {
    if (a->kind != b->kind || a->is_unsigned != b->is_unsigned || a->scale != b->scale) return false;
    for (uint32_t i = 0; i < a->label_count; i++)
        if (i >= b->label_count || !same_label(a->labels[i], b->labels[i], true)) return false;
    return a->kind != MYSQL_KIND_TEXT ||
           (same_charset(a, b) && (!same_collation || strcmp(a->collation, b->collation) == 0));
}

weir_status cdc_check_key_order(const mysql_table *planned, const mysql_table *later, bool same_collation,
                                weir_error *err) {
    for (uint32_t i = 0; i < planned->key_count; i++) {
        const mysql_column *column = &planned->columns[planned->key[i].column];
        if (later->key_count == planned->key_count &&
            orders_alike(column, &later->columns[later->key[i].column], same_collation))
            continue;
        weir_error_set(err, (weir_sql_pos){0}, "key column \"%s\" changed its order during the snapshot", column->name);
        return binlog_hint_start_anew(err, "The snapshot is cut into chunks by that order.");
    }
    return WEIR_OK;
}
