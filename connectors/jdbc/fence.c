#include "connectors/jdbc/fence.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#define POLL_MS 10
#define PATIENCE_POLLS 100

jdbc_owner jdbc_owner_of(const weir_context *context) {
    uint64_t job = XXH3_64bits(context->job_id, strlen(context->job_id));
    uint64_t hash = XXH3_64bits_withSeed(context->operator_id, strlen(context->operator_id), job);
    jdbc_owner owner;
    snprintf(owner.text, sizeof owner.text, "%012" PRIx64, hash >> 16);
    return owner;
}

static weir_status end_older_sessions(jdbc_session *session, const char *owner, weir_error *err) {
    const weir_context *context = session->shared.context;
    for (uint64_t polls = 0;; polls++) {
        bool found = false;
        WEIR_TRY(session->driver->find_sessions(session, owner, JDBC_OLDER_SESSION, &found, err));
        if (!found) return WEIR_OK;
        if (polls >= PATIENCE_POLLS) weir_set_waiting(context, "waiting for an earlier attempt's session to end");
        WEIR_TRY(weir_wait(context, -1, 0, polls < PATIENCE_POLLS ? POLL_MS : 10 * POLL_MS, NULL, err));
    }
}

weir_status jdbc_fence(jdbc_session *session, weir_error *err) {
    jdbc_owner owner = jdbc_owner_of(session->shared.context);
    bool overtaken = false;
    WEIR_TRY(session->driver->find_sessions(session, owner.text, JDBC_NEWER_SESSION, &overtaken, err));
    if (overtaken)
        return weir_fail(err, WEIR_UNAVAILABLE, "a newer attempt of this job is connected to %s", session->address);
    weir_status status = end_older_sessions(session, owner.text, err);
    weir_set_waiting(session->shared.context, NULL);
    if (status != WEIR_INVALID) return status;
    weir_error_prefix(err, "cannot end an earlier attempt's session at %s", session->address);
    weir_hint(err, "Resume the job as the same database user, or as one who may end its sessions (pg_signal_backend).");
    return status;
}
