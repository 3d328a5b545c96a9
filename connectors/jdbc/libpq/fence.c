/* Keeps the writers of two attempts from ever being connected, and allowed to write, at once.
 *
 * A session bears its attempt in its name from the moment it exists, and only then looks at the others. So of any two,
 * at least one sees the other: the newer ends the older, or the older gives up. A writer never connects twice. */
#include <inttypes.h>
#include <xxhash.h>

#include "connectors/jdbc/libpq/session.h"

#define POLL_MS 10
#define PATIENCE_POLLS 100

/* The operator's id is hashed because the server cuts a name at 63 bytes, and alters all that is not ASCII. */
static char *name_prefix(const weir_context *context) {
    uint64_t hash = XXH3_64bits(context->operator_id, strlen(context->operator_id));
    return weir_format("weir %s %012" PRIx64 " ", context->job_id, hash >> 16);
}

char *libpq_session_name(const weir_context *context) {
    if (context->attempt == 0) return weir_strdup("weir");
    char *prefix = name_prefix(context), *name = weir_format("%s%010" PRIu32, prefix, context->attempt);
    free(prefix);
    return name;
}

/* Finds whether this sink has sessions whose attempt is in `order` ("<" or ">") to ours, and evaluates `action` for
 * each. Attempts have a fixed width, so that names sort as they do. The pid never leaves the server, because openGauss
 * makes it 64 bits wide. */
static weir_status visit_sessions(libpq_session *session, const char *order, const char *action, bool *found,
                                  weir_error *err) {
    char *sql = weir_format("SELECT %s FROM pg_stat_activity WHERE strpos(application_name, $1) = 1"
                            " AND application_name %s $2 COLLATE \"C\"",
                            action, order);
    char *prefix = name_prefix(session->base.context), *name = libpq_session_name(session->base.context);
    PGresult *rows = NULL;
    weir_status status = pg_query(&session->client, sql, (const char *[]){prefix, name}, 2, &rows, err);
    *found = status == WEIR_OK && PQntuples(rows) > 0;
    PQclear(rows);
    free(sql);
    free(prefix);
    free(name);
    return status;
}

static weir_status end_older_sessions(libpq_session *session, weir_error *err) {
    const weir_context *context = session->base.context;
    for (uint64_t polls = 0;; polls++) {
        bool found = false;
        WEIR_TRY(visit_sessions(session, "<", session->base.end_session, &found, err));
        if (!found) return WEIR_OK;
        if (polls >= PATIENCE_POLLS) weir_set_waiting(context, "waiting for an earlier attempt's session to end");
        WEIR_TRY(weir_wait(context, -1, 0, polls < PATIENCE_POLLS ? POLL_MS : 10 * POLL_MS, NULL, err));
    }
}

weir_status libpq_fence(jdbc_session *base, weir_error *err) {
    libpq_session *session = (libpq_session *)base;
    bool overtaken = false;
    WEIR_TRY(visit_sessions(session, ">", "1", &overtaken, err));
    if (overtaken)
        return weir_fail(err, WEIR_UNAVAILABLE, "a newer attempt of this job is connected to %s",
                         session->client.address);
    weir_status status = end_older_sessions(session, err);
    weir_set_waiting(base->context, NULL);
    if (status != WEIR_INVALID) return status;
    weir_error_prefix(err, "cannot end an earlier attempt's session at %s", session->client.address);
    weir_hint(err, "Resume the job as the same database user, or grant this one pg_signal_backend.");
    return status;
}
