#include "connectors/jdbc/filter.h"

#include "connectors/jdbc/session.h"

typedef enum { PASSES_ALL, PASSES_MORE, PASSES_SAME } closeness;

/* One comparison of a column with constants. */
typedef struct {
    jdbc_session *session;
    const weir_filter *filter;
    jdbc_operand operand;
    weir_type declared;
    stored_type stored;
} comparison;

static const char *const relations[] = {
    [WEIR_FILTER_IN] = "IN",      [WEIR_FILTER_NOT_IN] = "NOT IN", [WEIR_FILTER_LESS] = "<",
    [WEIR_FILTER_AT_MOST] = "<=", [WEIR_FILTER_GREATER] = ">",     [WEIR_FILTER_AT_LEAST] = ">=",
    [WEIR_FILTER_LIKE] = "LIKE",
};

static void write_comparison(weir_buffer *sql, const comparison *c, const char *operand) {
    weir_buffer_printf(sql, "%s %s (", operand, relations[c->filter->kind]);
    for (uint32_t i = 0; i < c->filter->count; i++) {
        weir_bytes value = c->filter->values[i];
        if (i) weir_buffer_append_text(sql, ", ");
        if (weir_type_is_numeric(c->declared) || c->declared.id == WEIR_BOOLEAN)
            weir_buffer_append(sql, value.data, value.size);
        else
            c->session->driver->quote_text(sql, value);
    }
    weir_buffer_append_byte(sql, ')');
}

static bool all_values(const comparison *c, bool (*holds)(weir_bytes value)) {
    for (uint32_t i = 0; i < c->filter->count; i++)
        if (!holds(c->filter->values[i])) return false;
    return true;
}

static bool has_only(weir_bytes value, const char *allowed) {
    for (size_t i = 0; i < value.size; i++)
        if (!value.data[i] || !strchr(allowed, value.data[i])) return false;
    return value.size > 0;
}

static bool is_number(weir_bytes value) {
    return value.size &&
           has_only((weir_bytes){value.data + (value.data[0] == '-'), value.size - (value.data[0] == '-')},
                    "0123456789.");
}

static bool is_truth(weir_bytes value) {
    return weir_bytes_equal(value, weir_bytes_of("TRUE")) || weir_bytes_equal(value, weir_bytes_of("FALSE"));
}

static bool is_ascii(weir_bytes value) {
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] >= 0x80) return false;
    return true;
}

static bool lacks_nul(weir_bytes value) {
    return !value.size || !memchr(value.data, 0, value.size);
}

static bool is_not_empty(weir_bytes value) {
    return value.size > 0;
}

/* Servers differ on the year 0, and round what is finer than a microsecond. */
static bool is_plain_moment(weir_bytes value) {
    const uint8_t *point = memchr(value.data, '.', value.size);
    return memcmp(value.data, "0000", WEIR_MIN(value.size, 4)) != 0 &&
           (!point || value.data + value.size - point <= STORED_SECOND_DIGITS + 1);
}

/* A server may take _ for one byte, so it is sent as %. */
static closeness write_like(weir_buffer *sql, const comparison *c) {
    weir_bytes value = c->filter->values[0];
    weir_buffer pattern = {0};
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '!') weir_buffer_append_byte(&pattern, '!');
        weir_buffer_append_byte(&pattern, value.data[i] == '_' ? '%' : value.data[i]);
    }
    weir_buffer_printf(sql, "%s LIKE ", c->operand.exact);
    c->session->driver->quote_text(sql, weir_buffer_view(&pattern));
    weir_buffer_append_text(sql, " ESCAPE '!'");
    weir_buffer_free(&pattern);
    return value.size && memchr(value.data, '_', value.size) ? PASSES_MORE : PASSES_SAME;
}

static closeness write_for_text(weir_buffer *sql, const comparison *c) {
    bool ascii = all_values(c, is_ascii);
    if (!all_values(c, lacks_nul) || (c->operand.ascii_only && !ascii)) return PASSES_ALL;
    if (c->session->shared.empty_text_is_null && !all_values(c, is_not_empty)) return PASSES_ALL;
    if (c->filter->kind == WEIR_FILTER_LIKE) return write_like(sql, c);
    if (c->filter->kind == WEIR_FILTER_IN && c->operand.indexed && ascii) {
        write_comparison(sql, c, c->operand.indexed);
        weir_buffer_append_text(sql, " AND ");
    }
    write_comparison(sql, c, c->operand.exact);
    return PASSES_SAME;
}

/* For a column whose values move as they are read, by a time zone or by lost digits: never by as much as a day. */
static closeness write_with_margin(weir_buffer *sql, const comparison *c) {
    weir_filter_kind kind = c->filter->kind;
    bool is_ceiling = kind == WEIR_FILTER_LESS || kind == WEIR_FILTER_AT_MOST;
    weir_timestamp bound;
    if (kind < WEIR_FILTER_LESS || !weir_timestamp_parse(c->filter->values[0], &bound)) return PASSES_ALL;
    weir_date date = weir_date_from_days(weir_timestamp_days(bound));
    if (date.year < 2 || date.year > 9998) return PASSES_ALL;
    weir_buffer_printf(sql, "%s %s '", c->operand.exact, is_ceiling ? "<" : ">=");
    weir_date_format(sql, weir_timestamp_days(bound) + (is_ceiling ? 2 : -1));
    weir_buffer_append_byte(sql, '\'');
    return PASSES_MORE;
}

/* Whether a value reads as it is stored, and the constants can be sent as they are. */
static bool compares_alike(const comparison *c) {
    weir_type to = c->declared;
    stored_type from = c->stored;
    bool keeps_seconds = to.precision >= from.scale && all_values(c, is_plain_moment);
    switch (from.kind) {
    case STORED_BOOLEAN: return to.id == WEIR_BOOLEAN && all_values(c, is_truth);
    case STORED_INTEGER:
    case STORED_NUMERIC:
        return (weir_type_is_integer(to) || to.id == WEIR_DECIMAL) && to.scale >= from.scale &&
               all_values(c, is_number);
    case STORED_DATE: return to.id == WEIR_DATE && all_values(c, is_plain_moment);
    case STORED_TIME: return to.id == WEIR_TIME && keeps_seconds;
    case STORED_TIMESTAMP: return to.id == WEIR_TIMESTAMP && keeps_seconds;
    case STORED_INSTANT: return to.id == WEIR_TIMESTAMP_LTZ && keeps_seconds;
    default: return false;
    }
}

static closeness write_for_values(weir_buffer *sql, comparison *c) {
    if (!c->operand.exact) return PASSES_ALL;
    if (c->declared.id == WEIR_VARCHAR)
        return c->stored.kind == STORED_TEXT || c->stored.kind <= STORED_ENUM ? write_for_text(sql, c) : PASSES_ALL;
    if (c->declared.id == WEIR_BOOLEAN && c->stored.kind == STORED_INTEGER) {
        c->operand.exact = arena_format(&c->session->memory, "(%s <> 0)", c->operand.exact);
        c->stored.kind = STORED_BOOLEAN;
    }
    if (c->filter->kind == WEIR_FILTER_LIKE) return PASSES_ALL;
    if (!compares_alike(c)) return weir_type_is_timestamp(c->declared) ? write_with_margin(sql, c) : PASSES_ALL;
    write_comparison(sql, c, c->operand.exact);
    return PASSES_SAME;
}

static closeness write_leaf(weir_buffer *sql, jdbc_session *session, const weir_filter *filter) {
    const jdbc_column *column = jdbc_column_of(session, filter->column);
    comparison c = {session, filter, session->driver->operand(session, filter->column),
                    session->schema.fields[filter->column].type, column->stored};
    closeness result = PASSES_SAME;
    if (filter->kind == WEIR_FILTER_IS_NULL || filter->kind == WEIR_FILTER_IS_NOT_NULL) {
        /* Of a composite value, IS NULL asks about the parts. */
        if (!c.operand.exact || (filter->kind == WEIR_FILTER_IS_NULL && c.operand.hides_nulls)) return PASSES_ALL;
        weir_buffer_printf(sql, "%s IS %sNULL", column->quoted, filter->kind == WEIR_FILTER_IS_NULL ? "" : "NOT ");
    } else {
        result = write_for_values(sql, &c);
    }
    return c.operand.hides_nulls ? WEIR_MIN(result, PASSES_MORE) : result;
}

/* Appends nothing if it passes all. */
static closeness write_filter(weir_buffer *sql, jdbc_session *session, const weir_filter *filter) {
    if (filter->kind >= WEIR_FILTER_KINDS) return PASSES_ALL;
    if (filter->kind != WEIR_FILTER_AND && filter->kind != WEIR_FILTER_OR) return write_leaf(sql, session, filter);
    size_t start = sql->size;
    closeness least = PASSES_SAME;
    for (uint32_t i = 0; i < filter->count; i++) {
        size_t part_start = sql->size;
        weir_buffer_append_text(sql, part_start == start ? "(" : filter->kind == WEIR_FILTER_AND ? " AND " : " OR ");
        closeness part = write_filter(sql, session, filter->parts[i]);
        if (part == PASSES_ALL) sql->size = part_start;
        least = WEIR_MIN(least, part);
    }
    if (filter->kind == WEIR_FILTER_OR && least == PASSES_ALL) sql->size = start;
    if (sql->size == start) return PASSES_ALL;
    weir_buffer_append_byte(sql, ')');
    return WEIR_MAX(least, PASSES_MORE);
}

bool jdbc_write_filter(weir_buffer *sql, jdbc_session *session, const weir_filter *filter) {
    return write_filter(sql, session, filter) == PASSES_SAME;
}
