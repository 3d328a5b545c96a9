/* The commonest spellings of the commonest values, in one pass and straight into their columns. Whatever this does not
 * take, json_read.c reads or refuses. Each step returns where it has ended, or NULL if it has taken nothing. */
#include "connectors/formats/json.h"

#include "common/json_text.h"
#include "weir/decimal.h"

#define MAX_DIGITS 18

static const int64_t powers[MAX_DIGITS + 1] = {1,
                                               10,
                                               100,
                                               1000,
                                               10000,
                                               100000,
                                               1000000,
                                               10000000,
                                               100000000,
                                               1000000000,
                                               10000000000,
                                               100000000000,
                                               1000000000000,
                                               10000000000000,
                                               100000000000000,
                                               1000000000000000,
                                               10000000000000000,
                                               100000000000000000,
                                               1000000000000000000};

typedef struct {
    uint64_t magnitude;
    int digits, scale;
    bool is_negative;
} numeral;

static inline const uint8_t *take_digits(const uint8_t *at, const uint8_t *end, uint64_t *value) {
    uint64_t sum = *value;
    for (; at < end && (unsigned)(*at - '0') <= 9; at++) sum = sum * 10 + (*at - '0');
    *value = sum;
    return at;
}

/* With no exponent, and perhaps in quotes, as Debezium and Canal write numbers. */
static inline const uint8_t *take_numeral(const uint8_t *at, const uint8_t *end, numeral *n) {
    bool is_quoted = *at == '"';
    at += is_quoted;
    *n = (numeral){.is_negative = at < end && *at == '-'};
    const uint8_t *first = at + n->is_negative;
    at = take_digits(first, end, &n->magnitude);
    if (at == first || at == end || (*first == '0' && at > first + 1)) return NULL;
    if (*at == '.') {
        const uint8_t *fraction = at + 1;
        at = take_digits(fraction, end, &n->magnitude);
        if (at == fraction || at == end || at - fraction > MAX_DIGITS) return NULL;
        n->scale = (int)(at - fraction);
        first++;
    }
    if (at - first > MAX_DIGITS || (is_quoted ? *at != '"' : *at != ',' && *at != '}')) return NULL;
    n->digits = (int)(at - first);
    return at + is_quoted;
}

static inline const uint8_t *take_number(const uint8_t *at, const uint8_t *end, const weir_type *type,
                                         weir_column *column) {
    numeral n;
    if (!(at = take_numeral(at, end, &n))) return NULL;
    int64_t whole = n.is_negative ? -(int64_t)n.magnitude : (int64_t)n.magnitude;
    if (type->id == WEIR_DECIMAL) {
        if (n.scale > type->scale || type->scale - n.scale > MAX_DIGITS ||
            n.digits - n.scale > type->precision - type->scale)
            return NULL;
        weir_column_append_decimal(column, (weir_decimal)whole * powers[type->scale - n.scale]);
    } else if (type->id == WEIR_DOUBLE) {
        /* Both are exact as doubles, so the division rounds once, as strtod does. */
        if (n.magnitude >> 53) return NULL;
        double real = (double)n.magnitude / (double)powers[n.scale];
        weir_column_append_real(column, n.is_negative ? -real : real);
    } else {
        if (n.scale || n.magnitude >> (column->width * 8 - 1)) return NULL;
        weir_column_append_int(column, whole);
    }
    return at;
}

static inline const uint8_t *take_text(const uint8_t *at, const uint8_t *end, weir_column *column) {
    if (*at++ != '"') return NULL;
    size_t size = json_text_plain_size((weir_bytes){at, (size_t)(end - at)});
    if (at + size == end || at[size] != '"') return NULL;
    weir_column_append_bytes(column, at, size);
    return at + size + 1;
}

/* Anything but two digits gives more than 99. */
static inline int32_t two_digits(const uint8_t *at) {
    unsigned tens = at[0] - (unsigned)'0', ones = at[1] - (unsigned)'0';
    return tens > 9 || ones > 9 ? 10000 : (int32_t)(tens * 10 + ones);
}

/* Rows that are neighbours are mostly of one day. */
static inline bool read_day(json_field *f, const uint8_t *at) {
    if (f->has_day && memcmp(f->day_text, at, sizeof f->day_text) == 0) return true;
    weir_date date = {two_digits(at) * 100 + two_digits(at + 2), two_digits(at + 5), two_digits(at + 8)};
    if (at[4] != '-' || at[7] != '-' || !weir_date_is_valid(date)) return false;
    memcpy(f->day_text, at, sizeof f->day_text);
    f->day = weir_date_to_days(date);
    return f->has_day = true;
}

static inline const uint8_t *take_date(json_field *f, const uint8_t *at, const uint8_t *end, weir_column *column) {
    enum { SIZE = sizeof "\"2024-03-15\"" - 1 };
    if (end - at < SIZE || *at != '"' || at[SIZE - 1] != '"' || !read_day(f, at + 1)) return NULL;
    weir_column_append_int(column, f->day);
    return at + SIZE;
}

static inline const uint8_t *take_timestamp(json_field *f, char between, const uint8_t *at, const uint8_t *end,
                                            weir_column *column) {
    enum { CLOCK = sizeof "\"2024-03-15 " - 1, SIZE = CLOCK + sizeof "10:20:30" - 1, NANO_DIGITS = 9 };
    if (end - at <= SIZE || *at != '"' || at[CLOCK - 1] != (uint8_t)between || at[CLOCK + 2] != ':' ||
        at[CLOCK + 5] != ':' || !read_day(f, at + 1))
        return NULL;
    int64_t hour = two_digits(at + CLOCK), minute = two_digits(at + CLOCK + 3), second = two_digits(at + CLOCK + 6);
    uint64_t fraction = 0;
    const uint8_t *first = at + SIZE + (at[SIZE] == '.');
    at = at[SIZE] == '.' ? take_digits(first, end, &fraction) : first;
    ptrdiff_t digits = at - first;
    if (f->type.id == WEIR_TIMESTAMP_LTZ && (at == end || *at++ != 'Z')) return NULL;
    if (hour > 23 || minute > 59 || second > 59 || digits > f->type.precision || at == end || *at != '"') return NULL;
    weir_column_append_timestamp(
        column, (weir_timestamp){(int64_t)f->day * WEIR_SECONDS_PER_DAY + hour * 3600 + minute * 60 + second,
                                 (int64_t)fraction * powers[NANO_DIGITS - digits]});
    return at + 1;
}

static inline bool starts_with(const uint8_t *at, const uint8_t *end, const char *word) {
    return (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

static inline const uint8_t *take_value(json_field *f, char between, const uint8_t *at, const uint8_t *end,
                                        weir_column *column) {
    at += at < end && *at == ' ';
    if (at == end) return NULL;
    if (*at == 'n') {
        if (f->type.not_null || !starts_with(at, end, "null")) return NULL;
        weir_column_append_null(column);
        return at + strlen("null");
    }
    switch (f->type.id) {
    case WEIR_CHAR:
    case WEIR_VARCHAR: return take_text(at, end, column);
    case WEIR_TINYINT:
    case WEIR_SMALLINT:
    case WEIR_INT:
    case WEIR_BIGINT:
    case WEIR_DOUBLE:
    case WEIR_DECIMAL: return take_number(at, end, &f->type, column);
    case WEIR_DATE: return take_date(f, at, end, column);
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMP_LTZ: return take_timestamp(f, between, at, end, column);
    case WEIR_BOOLEAN:
        if (!starts_with(at, end, "true") && !starts_with(at, end, "false")) return NULL;
        weir_column_append_int(column, *at == 't');
        return at + strlen("true") + (*at == 'f');
    default: return NULL;
    }
}

/* Labels are short, and a call of memcmp would take longer than this. */
static inline const uint8_t *take_label(const json_field *f, uint8_t before, const uint8_t *at, const uint8_t *end) {
    if (at == end || *at++ != before) return NULL;
    at += at < end && *at == ' ';
    uint64_t words[WEIR_COUNT(f->label_words)];
    if (f->label.size > sizeof words || (size_t)(end - at) < sizeof words)
        return (size_t)(end - at) >= f->label.size && memcmp(at, f->label.data, f->label.size) == 0 ? at + f->label.size
                                                                                                    : NULL;
    memcpy(words, at, sizeof words);
    return (words[0] & f->label_masks[0]) == f->label_words[0] && (words[1] & f->label_masks[1]) == f->label_words[1]
               ? at + f->label.size
               : NULL;
}

void json_prepare_field(json_field *f, weir_type type, weir_bytes label) {
    *f = (json_field){.type = type, .label = label};
    memcpy(f->label_words, label.data, WEIR_MIN(label.size, sizeof f->label_words));
    memset(f->label_masks, 0xff, WEIR_MIN(label.size, sizeof f->label_masks));
}

uint32_t json_take_fields(format_codec *c, json_text_walk *walk, uint32_t field, bool has_key, weir_batch *rows) {
    json_state *j = c->state;
    const uint8_t *at = walk->text->data, *end = at + walk->text->size;
    for (uint32_t row = weir_batch_rows(rows); field < c->fields.count; field++, has_key = false) {
        json_field *f = &j->fields[field];
        if (c->columns[field] == FORMAT_UNWANTED) break;
        weir_column *column = &rows->columns[c->columns[field]];
        const uint8_t *next = has_key ? at : take_label(f, walk->closer ? ',' : '{', at, end);
        if (!next || column->length > row || !(next = take_value(f, j->between, next, end, column))) break;
        at = next;
        walk->closer = '}';
    }
    *walk->text = (weir_bytes){at, (size_t)(end - at)};
    return field;
}
