#include "cli/job_session.h"

#include <strings.h>

#include "cli/status_format.h"
#include "common/suggest.h"

typedef enum { BY_ID, BY_LIVE_NAME, BY_ADMITTED_NAME, BY_NAME, BY_PREFIX, WAYS_TO_MATCH } way_to_match;

static bool matches(const job_status *job, const char *wanted, way_to_match way) {
    if (way == BY_ID) return strcasecmp(job->id.text, wanted) == 0;
    if (way == BY_PREFIX) return *wanted && strncasecmp(job->id.text, wanted, strlen(wanted)) == 0;
    if (strcmp(job->name, wanted) != 0) return false;
    return way == BY_LIVE_NAME ? !job_state_is_over(job->state) : way == BY_NAME || job->admitted;
}

/* A name means the job that runs under it or, if none does, the latest that did. One that was rejected comes last. */
weir_status job_session_find(client *c, const char *wanted, unique_id *id, weir_error *err) {
    WEIR_TRY(client_list(c, err));
    for (way_to_match way = 0; way < WAYS_TO_MATCH; way++) {
        uint32_t found = 0;
        for (uint32_t i = 0; i < c->job_count; i++) {
            if (!matches(&c->jobs[i], wanted, way)) continue;
            *id = c->jobs[i].id;
            found++;
        }
        if (found == 1 || (found && (way == BY_ADMITTED_NAME || way == BY_NAME))) return WEIR_OK;
        if (!found) continue;
        weir_error_set(err, (weir_sql_pos){0}, "'%s' fits %u jobs", wanted, found);
        weir_hint(err, "Give the job's id, which `weir list` shows.");
        return WEIR_INVALID;
    }
    suggestion nearest = {.wanted = wanted};
    for (uint32_t i = 0; i < c->job_count; i++) suggest_offer(&nearest, c->jobs[i].name);
    weir_error_set(err, (weir_sql_pos){0}, "there is no job '%s'", wanted);
    if (nearest.best)
        weir_hint(err, "Did you mean '%s'?", nearest.best);
    else
        weir_hint(err, "`weir list` shows the jobs. Give an id, the start of one, or a name.");
    return WEIR_INVALID;
}

typedef struct {
    job_session session;
    int (*use)(const job_session *s);
} request;

static int find_and_use(client *c, void *data) {
    request *r = data;
    weir_error err;
    r->session.client = c;
    weir_status found = job_session_find(c, r->session.args->operand, &r->session.id, &err);
    return found == WEIR_OK ? r->use(&r->session)
                            : process_fail(&err, found == WEIR_INVALID ? EXIT_REJECTED : EXIT_FAILED);
}

int job_session_run(const arguments *args, int (*use)(const job_session *s), const void *data) {
    return client_session(args, find_and_use, &(request){{.args = args, .data = data}, use});
}

const job_status *job_session_status(const job_session *s) {
    return client_status(s->client, &s->id);
}

void job_session_report(const job_session *s) {
    if (s->args->output != OUTPUT_TABLE) status_print_one(job_session_status(s), s->args->output);
}
