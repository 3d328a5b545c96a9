/* How a sink's sessions find each other. A session here has no name that others may see, and within a trigger it even
 * passes for the trigger's definer. But anyone may ask which session holds a named lock. So each takes one of the
 * sink's numbered seats, and a lock for each set bit of its attempt. */
#include <inttypes.h>
#include <mysqld_error.h>

#include "connectors/jdbc/fence.h"
#include "connectors/jdbc/mariadb/session.h"
#include "weir/connector.h"

enum { ATTEMPT_BITS = 32, SEATS = 4 * WEIR_MAX_PARALLELISM };

weir_status mariadb_announce(mariadb_session *session, weir_error *err) {
    const weir_context *context = session->base.shared.context;
    jdbc_owner owner = jdbc_owner_of(context);
    for (int bit = 0; bit < ATTEMPT_BITS; bit++)
        if (context->attempt >> bit & 1)
            WEIR_TRY(mysql_client_query(&session->client, err,
                                        "DO GET_LOCK(CONCAT('weir %s ', CONNECTION_ID(), ' %d'), 0)", owner.text, bit));
    /* Last, so that no one sees part of the attempt. */
    for (uint32_t tries = 0; tries < SEATS; tries++) {
        const char *sql = arena_format(&session->base.memory, "SELECT GET_LOCK('weir %s seat %u', 0)", owner.text,
                                       (context->subtask + tries) % SEATS);
        int64_t seated = 0;
        WEIR_TRY(mariadb_ask_number(session, sql, &seated, err));
        if (seated) return WEIR_OK;
    }
    return weir_fail(err, WEIR_UNAVAILABLE, "too many sessions of this job are still connected to %s",
                     session->base.address);
}

/* For each seat, the id of the session that has it, or 0. */
static weir_status read_seats(mariadb_session *session, const char *owner, uint64_t ids[SEATS], weir_error *err) {
    weir_buffer sql = {0};
    for (int seat = 0; seat < SEATS; seat++)
        weir_buffer_printf(&sql, "%s IS_USED_LOCK('weir %s seat %d') a", seat ? "," : "SELECT", owner, seat);
    weir_status status = mysql_client_run(&session->client, weir_buffer_view(&sql), err);
    weir_buffer_free(&sql);
    MYSQL_ROW row = NULL;
    if (status == WEIR_OK) status = mysql_client_expect_row(&session->client, &row, err);
    for (int seat = 0; seat < SEATS && status == WEIR_OK; seat++)
        ids[seat] = row[seat] ? strtoull(row[seat], NULL, 10) : 0;
    return status;
}

/* A session that is just ending may show too little, and so pass for an older one. */
static weir_status read_attempt(mariadb_session *session, const char *owner, uint64_t id, int64_t *attempt,
                                weir_error *err) {
    weir_buffer sql = {0};
    for (int bit = 0; bit < ATTEMPT_BITS; bit++)
        weir_buffer_printf(&sql, "%s IF(IS_USED_LOCK('weir %s %" PRIu64 " %d'), %u, 0)", bit ? " +" : "SELECT", owner,
                           id, bit, 1U << bit);
    weir_status status = mariadb_ask_number(session, weir_buffer_text(&sql), attempt, err);
    weir_buffer_free(&sql);
    return status;
}

/* While it is within another user's trigger, the session cannot be ended. The caller will come again. */
static weir_status end_session(mariadb_session *session, uint64_t id, weir_error *err) {
    weir_status status = mysql_client_query(&session->client, err, "KILL %" PRIu64, id);
    return session->client.error == ER_NO_SUCH_THREAD || session->client.error == ER_KILL_DENIED_ERROR ? WEIR_OK
                                                                                                       : status;
}

weir_status mariadb_find_sessions(jdbc_session *base, const char *owner, jdbc_sessions which, bool *found,
                                  weir_error *err) {
    mariadb_session *session = (mariadb_session *)base;
    uint64_t ids[SEATS] = {0};
    WEIR_TRY(read_seats(session, owner, ids, err));
    *found = false;
    for (int seat = 0; seat < SEATS; seat++) {
        int64_t attempt = 0, own = base->shared.context->attempt;
        if (!ids[seat]) continue;
        WEIR_TRY(read_attempt(session, owner, ids[seat], &attempt, err));
        if (which != JDBC_ANY_SESSION && (which == JDBC_NEWER_SESSION ? attempt <= own : attempt >= own)) continue;
        *found = true;
        if (which == JDBC_OLDER_SESSION) WEIR_TRY(end_session(session, ids[seat], err));
    }
    return WEIR_OK;
}
