#include "common/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "common/suggest.h"

typedef struct {
    const char *names;
    int64_t factor;
} unit;

static const unit duration_units[] = {
    {"|ms|milli|millis|millisecond|milliseconds", 1},
    {"s|sec|secs|second|seconds", 1000},
    {"m|min|mins|minute|minutes", 60000},
    {"h|hour|hours", 3600000},
    {"d|day|days", 86400000},
    {0},
};

static const unit size_units[] = {
    {"|b|bytes", 1},
    {"k|kb|kibibytes", INT64_C(1) << 10},
    {"m|mb|mebibytes", INT64_C(1) << 20},
    {"g|gb|gibibytes", INT64_C(1) << 30},
    {"t|tb|tebibytes", INT64_C(1) << 40},
    {0},
};

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

/* Whether word is among the alternatives "a|b|c", ignoring case and the spaces around it. */
static bool is_one_of(const char *word, const char *alternatives) {
    word = skip_spaces(word);
    for (const char *at = alternatives;; at++) {
        size_t length = strcspn(at, "|");
        if (strncasecmp(word, at, length) == 0 && !*skip_spaces(word + length)) return true;
        at += length;
        if (!*at) return false;
    }
}

static const char *parse_leading_int(const char *text, int64_t *out) {
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return end == text || errno ? NULL : end;
}

bool weir_parse_int(const char *text, int64_t *out) {
    const char *rest = parse_leading_int(text, out);
    return rest && !*skip_spaces(rest);
}

/* The result stays far below INT64_MAX, so that adding it to a clock cannot overflow. */
static bool parse_with_unit(const char *text, const unit *units, int64_t *out) {
    const char *rest = parse_leading_int(text, out);
    if (!rest || *out < 0) return false;
    for (const unit *u = units; u->names; u++) {
        if (!is_one_of(rest, u->names)) continue;
        *out = WEIR_MIN(*out, (INT64_C(1) << 60) / u->factor) * u->factor;
        return true;
    }
    return false;
}

bool weir_parse_duration_ms(const char *text, int64_t *out) {
    return parse_with_unit(text, duration_units, out);
}

static bool parse_number(const char *text, double *out) {
    char *end;
    *out = strtod(text, &end);
    return end != text && !*skip_spaces(end) && isfinite(*out);
}

static bool parse_whole(const weir_option *option, const char *text, int64_t *out) {
    if (option->type == WEIR_OPTION_DURATION) return weir_parse_duration_ms(text, out);
    if (option->type == WEIR_OPTION_SIZE) return parse_with_unit(text, size_units, out);
    return weir_parse_int(text, out);
}

static bool key_matches(const char *pattern, const char *key) {
    const char *star = strchr(pattern, '*');
    if (!star) return strcmp(pattern, key) == 0;
    size_t head = (size_t)(star - pattern), tail = strlen(star + 1), length = strlen(key);
    return length >= head + tail && strncmp(pattern, key, head) == 0 && strcmp(key + length - tail, star + 1) == 0;
}

const weir_option *options_find(const weir_option *table, const char *key) {
    const weir_option *by_pattern = NULL;
    for (const weir_option *option = table; option && option->key; option++) {
        if (strcmp(option->key, key) == 0 || (option->old_key && strcmp(option->old_key, key) == 0)) return option;
        if (!by_pattern && key_matches(option->key, key)) by_pattern = option;
    }
    return by_pattern;
}

const char *options_nearest(const weir_option *table, const char *key) {
    suggestion nearest = {.wanted = key};
    for (const weir_option *option = table; option && option->key; option++) suggest_offer(&nearest, option->key);
    return nearest.best;
}

static weir_property *property_named(const weir_options *options, const char *key) {
    for (uint32_t i = 0; i < options->count; i++)
        if (strcmp(options->properties[i].key, key) == 0) return &options->properties[i];
    return NULL;
}

const weir_property *weir_option_given(const weir_options *options, const char *key) {
    const weir_property *given = property_named(options, key);
    if (given) return given;
    const weir_option *option = options_find(options->table, key);
    return option && option->old_key ? property_named(options, option->old_key) : NULL;
}

weir_sql_pos weir_option_pos(const weir_options *options, const char *key) {
    const weir_property *given = weir_option_given(options, key);
    return given ? given->value_pos : (weir_sql_pos){0};
}

const char *weir_option_text(const weir_options *options, const char *key) {
    const weir_option *option = options_find(options->table, key);
    assert(option);
    const weir_property *given = weir_option_given(options, key);
    return given ? given->value : option->fallback;
}

bool weir_option_is(const weir_options *options, const char *key, const char *choice) {
    const char *text = weir_option_text(options, key);
    return text && is_one_of(text, choice);
}

bool weir_option_bool(const weir_options *options, const char *key) {
    return weir_option_is(options, key, "true");
}

int64_t weir_option_int(const weir_options *options, const char *key) {
    const char *text = weir_option_text(options, key);
    int64_t value;
    return text && parse_whole(options_find(options->table, key), text, &value) ? value : 0;
}

double weir_option_number(const weir_options *options, const char *key) {
    const char *text = weir_option_text(options, key);
    double value;
    return text && parse_number(text, &value) ? value : 0;
}

void options_remove(weir_options *options, const char *key) {
    weir_property *property = property_named(options, key);
    if (!property) return;
    free(property->key);
    free(property->value);
    options->count--;
    memmove(property, property + 1, (size_t)(options->properties + options->count - property) * sizeof *property);
}

void options_set(weir_options *options, const weir_property *property) {
    weir_property copy = *property;
    copy.key = weir_strdup(property->key);
    copy.value = weir_strdup(property->value);
    options_remove(options, copy.key);
    *WEIR_PUSH(options->properties, options->count) = copy;
}

weir_options options_copy(const weir_options *options) {
    weir_options copy = {.table = options->table};
    for (uint32_t i = 0; i < options->count; i++) options_set(&copy, &options->properties[i]);
    return copy;
}

void options_free(weir_options *options) {
    for (uint32_t i = 0; i < options->count; i++) {
        free(options->properties[i].key);
        free(options->properties[i].value);
    }
    free(options->properties);
    *options = (weir_options){.table = options->table};
}

static bool value_is_good(const weir_option *option, const char *value) {
    int64_t whole;
    double number;
    switch (option->type) {
    case WEIR_OPTION_TEXT: return true;
    case WEIR_OPTION_BOOLEAN: return is_one_of(value, "true|false");
    case WEIR_OPTION_CHOICE: return is_one_of(value, option->choices);
    case WEIR_OPTION_NUMBER: return parse_number(value, &number);
    case WEIR_OPTION_INTEGER:
        return weir_parse_int(value, &whole) && whole >= option->min && (!option->max || whole <= option->max);
    default: return parse_whole(option, value, &whole) && whole >= option->min;
    }
}

static void describe_good_values(const weir_option *option, weir_buffer *out) {
    switch (option->type) {
    case WEIR_OPTION_BOOLEAN: weir_buffer_append_text(out, "true or false"); break;
    case WEIR_OPTION_NUMBER: weir_buffer_append_text(out, "a number"); break;
    case WEIR_OPTION_SIZE: weir_buffer_append_text(out, "a size such as 64kb or 2mb"); break;
    case WEIR_OPTION_DURATION:
        weir_buffer_append_text(out, "a duration such as 500ms, 5s or 1min");
        if (option->min) weir_buffer_printf(out, ", and at least %" PRId64 "ms", option->min);
        break;
    case WEIR_OPTION_CHOICE:
        weir_buffer_append_text(out, "one of ");
        for (const char *at = option->choices; *at; at++)
            weir_buffer_append(out, *at == '|' ? ", " : at, *at == '|' ? 2 : 1);
        break;
    default:
        weir_buffer_append_text(out, "a whole number");
        if (option->max)
            weir_buffer_printf(out, " from %" PRId64 " to %" PRId64, option->min, option->max);
        else if (option->min > INT64_MIN)
            weir_buffer_printf(out, " of at least %" PRId64, option->min);
    }
}

weir_status options_check_value(const weir_option *option, const weir_property *property, weir_error *err) {
    if (value_is_good(option, property->value)) return WEIR_OK;
    weir_buffer wanted = {0};
    describe_good_values(option, &wanted);
    weir_error_set(err, property->value_pos, "option '%s' must be %s, got '%.200s'", property->key,
                   weir_buffer_text(&wanted), option->secret ? "******" : property->value);
    weir_buffer_free(&wanted);
    if (option->fallback)
        weir_hint(err, "Correct the value, or remove the option to use the default, '%s'.", option->fallback);
    else
        weir_hint(err, "Correct the value. %s", option->doc ? option->doc : "");
    return WEIR_INVALID;
}

static weir_status unknown_option(const weir_options *options, const weir_property *property, const char *owner,
                                  weir_error *err) {
    weir_error_set(err, property->key_pos, "unknown option '%.200s' for %s", property->key, owner);
    const char *nearest = options_nearest(options->table, property->key);
    if (nearest) {
        weir_hint(err, "Did you mean '%s'?", nearest + (*nearest == '*'));
        return WEIR_INVALID;
    }
    weir_buffer keys = {0};
    const weir_option *option = options->table;
    for (; option && option->key && keys.size < 300; option++)
        weir_buffer_printf(&keys, "%s%s", keys.size ? ", " : " Its options are: ", option->key);
    weir_hint(err, "Remove it.%s%s", weir_buffer_text(&keys), option && option->key ? ", ..." : keys.size ? "." : "");
    weir_buffer_free(&keys);
    return WEIR_INVALID;
}

weir_status options_check_property(const weir_options *options, const weir_property *property, const char *owner,
                                   weir_error *err) {
    const weir_option *option = options_find(options->table, property->key);
    return option ? options_check_value(option, property, err) : unknown_option(options, property, owner, err);
}

weir_status options_validate(const weir_options *options, const char *owner, weir_sql_pos pos, weir_error *err) {
    for (uint32_t i = 0; i < options->count; i++)
        WEIR_TRY(options_check_property(options, &options->properties[i], owner, err));
    for (const weir_option *option = options->table; option && option->key; option++) {
        if (!option->required || weir_option_given(options, option->key)) continue;
        weir_error_set(err, pos, "missing required option '%s' for %s", option->key, owner);
        weir_hint(err, "Add '%s' = '...' to the WITH clause.", option->key);
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

void pack_options(weir_buffer *out, const weir_options *options) {
    pack_uint(out, options->count);
    for (uint32_t i = 0; i < options->count; i++) {
        pack_text(out, options->properties[i].key);
        pack_text(out, options->properties[i].value);
    }
}

void unpack_options(unpacker *in, weir_options *options) {
    for (uint32_t count = unpack_count(in); count > 0 && !in->failed; count--) {
        weir_bytes key = unpack_bytes(in), value = unpack_bytes(in);
        *WEIR_PUSH(options->properties, options->count) =
            (weir_property){.key = weir_strndup((const char *)key.data, key.size),
                            .value = weir_strndup((const char *)value.data, value.size)};
    }
}
