#include "sql/session.h"

#include <strings.h>

#include "common/settings.h"
#include "sql/binder.h"
#include "sql/bounds.h"
#include "sql/parser.h"
#include "sql/planner.h"
#include "sql/reject.h"
#include "sql/scripts.h"
#include "sql/secrets.h"
#include "sql/variables.h"

#define ZONE_KEY "table.local-time-zone"

struct session {
    arena memory;
    script_list scripts;
    catalog catalog;
    weir_options settings, first_settings;
    problem_listener listener;
};

session *session_new(const weir_options *settings) {
    session *s = weir_alloc(1, sizeof *s);
    s->first_settings = options_copy(settings);
    s->first_settings.table = settings_table;
    s->settings = options_copy(&s->first_settings);
    return s;
}

void session_hear_problems(session *s, problem_listener listener) {
    s->listener = listener;
}

void session_free(session *s) {
    if (!s) return;
    options_free(&s->settings);
    options_free(&s->first_settings);
    catalog_free(&s->catalog);
    arena_release(&s->memory);
    free(s);
}

void session_jobs_free(session_jobs *jobs) {
    for (uint32_t i = 0; i < jobs->count; i++) graph_free(&jobs->graphs[i]);
    free(jobs->graphs);
    *jobs = (session_jobs){0};
}

static weir_status set(session *s, arena *memory, const weir_property *written, weir_error *err) {
    weir_property resolved;
    WEIR_TRY(variables_resolve(memory, written, &resolved, err));
    weir_status status = settings_set(&s->settings, &resolved, err);
    if (status != WEIR_OK) variables_conceal(memory, written, err);
    return status;
}

/* Back to what the command line gave. key is NULL for all settings. */
static void reset(session *s, const char *key) {
    if (!key) {
        options_free(&s->settings);
        s->settings = options_copy(&s->first_settings);
        return;
    }
    const weir_option *option = options_find(settings_table, key);
    if (!option) return;
    options_remove(&s->settings, option->key);
    const weir_property *first = weir_option_given(&s->first_settings, option->key);
    if (first) options_set(&s->settings, first);
}

/* The client's zone goes into the job by name, since the hosts that run it may be in others. */
static weir_options job_settings(const session *s) {
    weir_options settings = options_copy(&s->settings);
    const char *zone = weir_option_text(&settings, ZONE_KEY);
    if (!zone || strcasecmp(zone, "default") == 0)
        options_set(&settings, &(weir_property){.key = ZONE_KEY, .value = (char *)weir_zone_system_name()});
    return settings;
}

static weir_status plan_job(session *s, arena *memory, const ast_statement *statement, session_jobs *jobs,
                            weir_error *err) {
    if (jobs->count == SQL_MAX_JOBS)
        return sql_reject(err, statement->pos, "Put many rows in one INSERT, or split the script.",
                          "there are more than %d INSERT and SELECT statements", SQL_MAX_JOBS);
    weir_options settings = job_settings(s);
    binder b = {.memory = memory, .catalog = &s->catalog, .settings = &settings, .err = err, .listener = s->listener};
    const plan_node *plan = NULL;
    weir_status status = weir_zone_find(weir_option_text(&settings, ZONE_KEY), &b.zone, err);
    if (status == WEIR_OK) status = bind_statement(&b, statement, &plan);
    if (status == WEIR_OK) *WEIR_PUSH(jobs->graphs, jobs->count) = planner_build(plan, &settings);
    if (status != WEIR_OK && s->listener.tell && b.uses)
        *WEIR_PUSH(jobs->graphs, jobs->count) = planner_list_tables(b.uses, &settings);
    binder_free(&b);
    options_free(&settings);
    return status;
}

static weir_status execute(session *s, arena *memory, const ast_statement *statement, session_jobs *jobs,
                           weir_error *err) {
    switch (statement->kind) {
    case AST_CREATE_TABLE: return catalog_create(&s->catalog, statement, err);
    case AST_DROP_TABLE: return catalog_drop(&s->catalog, statement, err);
    case AST_SET: return set(s, memory, statement->properties, err);
    case AST_RESET: reset(s, statement->property_count ? statement->properties->key : NULL); return WEIR_OK;
    default: return plan_job(s, memory, statement, jobs, err);
    }
}

/* Moves past the next semicolon. False if text that cannot be read comes first. */
static bool skip_statement(lexer *l, arena *memory) {
    weir_error ignored;
    for (token t; lexer_next(l, memory, &t, &ignored) == WEIR_OK && t.kind != TOKEN_END;)
        if (t.kind == TOKEN_SYMBOL && strcmp(t.text, ";") == 0) return true;
    return false;
}

weir_status session_compile(session *s, const char *file_name, weir_bytes text, session_jobs *jobs, weir_error *err) {
    if (text.size > SESSION_MAX_SCRIPT_BYTES)
        return sql_reject(err, (weir_sql_pos){0}, "Split it into several scripts.", "%s is larger than %zu MiB",
                          file_name, SESSION_MAX_SCRIPT_BYTES >> 20);
    script added = scripts_add(&s->scripts, &s->memory, file_name, text);
    lexer l = lexer_start(added.text, added.first_line);
    weir_status status = WEIR_OK;
    for (bool more = true; more && status == WEIR_OK;) {
        arena memory = {0};
        ast_statement *statement;
        lexer start = l;
        status = parse_statement(&l, &memory, &statement, err);
        bool parsed = status == WEIR_OK;
        more = statement != NULL;
        if (parsed && more) status = execute(s, &memory, statement, jobs, err);
        if (status != WEIR_OK && s->listener.tell && jobs->count < SQL_MAX_JOBS) {
            s->listener.tell(s->listener.owner, err);
            status = WEIR_OK;
            if (!parsed) l = start;
            if (!parsed) more = skip_statement(&l, &memory);
        }
        arena_release(&memory);
    }
    if (status != WEIR_OK) secrets_mask_error(err);
    return status;
}

void session_render_error(const session *s, const weir_error *err, weir_buffer *out) {
    scripts_render_error(&s->scripts, err, out);
}
