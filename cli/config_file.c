#include "cli/config_file.h"

#include <yaml.h>

#include "common/file.h"

#define MAX_FILE_BYTES ((size_t)1 << 20)
#define MAX_DEPTH 32

/* It reads events, not a document, so that it can stop at the limit of nesting before the library has gone deeper. */
typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    config_visitor visitor;
    size_t line;
} reader;

static weir_status next(reader *r, weir_error *err) {
    yaml_event_delete(&r->event);
    bool parsed = yaml_parser_parse(&r->parser, &r->event);
    r->line = (parsed ? r->event.start_mark : r->parser.problem_mark).line + 1;
    if (parsed) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "this is not YAML: %s", r->parser.problem);
    weir_hint(err, "Write one setting a line, as in `heartbeat.timeout: 2s`, and indent with spaces.");
    return WEIR_INVALID;
}

static char *scalar(const reader *r) {
    return (char *)r->event.data.scalar.value;
}

static weir_status read_mapping(reader *r, const char *prefix, int depth, weir_error *err);

/* Flink's lists are texts that split at ';'. */
static weir_status read_list(reader *r, const char *key, int depth, weir_buffer *joined, weir_error *err) {
    for (;;) {
        WEIR_TRY(next(r, err));
        if (r->event.type == YAML_SEQUENCE_END_EVENT) return WEIR_OK;
        if (r->event.type == YAML_MAPPING_START_EVENT && r->visitor.begin_record) {
            WEIR_TRY(r->visitor.begin_record(r->visitor.owner, key, r->line, err));
            WEIR_TRY(read_mapping(r, key, depth + 1, err));
            continue;
        }
        if (r->event.type != YAML_SCALAR_EVENT)
            return weir_fail(err, WEIR_INVALID, "a list may hold only plain values");
        weir_buffer_printf(joined, "%s%s", joined->size ? ";" : "", scalar(r));
    }
}

static weir_status read_value(reader *r, char *key, int depth, weir_error *err) {
    weir_buffer value = {0};
    weir_status status = WEIR_OK;
    if (r->event.type == YAML_SCALAR_EVENT)
        weir_buffer_append_text(&value, scalar(r));
    else if (r->event.type == YAML_SEQUENCE_START_EVENT)
        status = read_list(r, key, depth, &value, err);
    else
        status = weir_fail(err, WEIR_INVALID, "the value of '%s' is an alias, which is not supported", key);
    if (status == WEIR_OK) status = r->visitor.take(r->visitor.owner, key, weir_buffer_text(&value), r->line, err);
    weir_buffer_free(&value);
    return status;
}

static weir_status read_mapping(reader *r, const char *prefix, int depth, weir_error *err) {
    if (depth > MAX_DEPTH) return weir_fail(err, WEIR_INVALID, "keys nest more than %d deep", MAX_DEPTH);
    for (;;) {
        WEIR_TRY(next(r, err));
        if (r->event.type == YAML_MAPPING_END_EVENT) return WEIR_OK;
        if (r->event.type != YAML_SCALAR_EVENT) return weir_fail(err, WEIR_INVALID, "a key must be plain text");
        char *key = weir_format("%s%s%s", prefix, depth ? "." : "", scalar(r));
        weir_status status = next(r, err);
        if (status == WEIR_OK && r->event.type == YAML_MAPPING_START_EVENT)
            status = read_mapping(r, key, depth + 1, err);
        else if (status == WEIR_OK)
            status = read_value(r, key, depth, err);
        free(key);
        WEIR_TRY(status);
    }
}

static weir_status read_documents(reader *r, weir_error *err) {
    do {
        WEIR_TRY(next(r, err));
        yaml_event_type_t type = r->event.type;
        if (type == YAML_MAPPING_START_EVENT) WEIR_TRY(read_mapping(r, "", 0, err));
        if (type == YAML_SEQUENCE_START_EVENT || (type == YAML_SCALAR_EVENT && *scalar(r))) {
            weir_error_set(err, (weir_sql_pos){0}, "expected `key: value`");
            weir_hint(err, "Write one setting a line, with a space after the colon: `heartbeat.timeout: 2s`.");
            return WEIR_INVALID;
        }
    } while (r->event.type != YAML_STREAM_END_EVENT);
    return WEIR_OK;
}

weir_status config_file_visit(const char *path, config_visitor visitor, weir_error *err) {
    weir_buffer text = {0};
    weir_status status = file_read(path, MAX_FILE_BYTES, &text, err);
    if (status == WEIR_OK && text.size > MAX_FILE_BYTES)
        status = weir_fail(err, WEIR_INVALID, "%s is larger than 1 MiB, the limit for settings", path);
    if (status == WEIR_OK) {
        reader r = {.visitor = visitor};
        yaml_parser_initialize(&r.parser);
        yaml_parser_set_input_string(&r.parser, text.data, text.size);
        status = read_documents(&r, err);
        if (status != WEIR_OK) weir_error_prefix(err, "%s:%zu", path, r.line);
        yaml_event_delete(&r.event);
        yaml_parser_delete(&r.parser);
    }
    weir_buffer_free(&text);
    return status;
}

static weir_status take_setting(void *settings, char *key, char *value, size_t line, weir_error *err) {
    (void)line;
    return settings_set(settings, &(weir_property){.key = key, .value = value}, err);
}

weir_status config_file_read(const char *path, weir_options *settings, weir_error *err) {
    return config_file_visit(path, (config_visitor){.take = take_setting, .owner = settings}, err);
}
