/* How a sink's sessions find each other. A session here has no name that others may see, but anyone may ask whether a
 * named lock is held. So each holds one that says whose it is, and one for each set bit of its attempt. */
#include <mysqld_error.h>

#include "connectors/jdbc/fence.h"
#include "connectors/jdbc/mariadb/session.h"

enum { ATTEMPT_BITS = 32 };

weir_status mariadb_announce(mariadb_session *session, weir_error *err) {
    const weir_context *context = session->base.shared.context;
    jdbc_owner owner = jdbc_owner_of(context);
    weir_buffer sql = {0};
    for (int bit = 0; bit < ATTEMPT_BITS; bit++)
        if (context->attempt >> bit & 1)
            weir_buffer_printf(&sql, "DO GET_LOCK(CONCAT('weir %s ', CONNECTION_ID(), ' %d'), 0); ", owner.text, bit);
    /* Last, so that no one sees part of the attempt. */
    weir_buffer_printf(&sql, "DO GET_LOCK(CONCAT('weir %s ', CONNECTION_ID()), 0)", owner.text);
    weir_status status = mysql_client_run(&session->client, weir_buffer_view(&sql), err);
    weir_buffer_free(&sql);
    return status;
}

/* Without PROCESS a user sees only its own sessions, which are also those that it may end. */
static weir_status list_sessions(mariadb_session *session, const char *owner, weir_error *err) {
    weir_buffer attempt = {0};
    for (int bit = 0; bit < ATTEMPT_BITS; bit++)
        weir_buffer_printf(&attempt, " + IF(IS_USED_LOCK(CONCAT('weir %s ', ID, ' %d')) IS NULL, 0, %u)", owner, bit,
                           1U << bit);
    weir_status status = mysql_client_query(
        &session->client, err,
        "SELECT ID, 0%s FROM information_schema.PROCESSLIST WHERE IS_USED_LOCK(CONCAT('weir %s ', ID)) IS NOT NULL",
        weir_buffer_text(&attempt), owner);
    weir_buffer_free(&attempt);
    return status;
}

weir_status mariadb_find_sessions(jdbc_session *base, const char *owner, jdbc_sessions which, bool *found,
                                  weir_error *err) {
    mariadb_session *session = (mariadb_session *)base;
    WEIR_TRY(list_sessions(session, owner, err));
    unsigned long long own = base->shared.context->attempt, *ids = NULL;
    uint32_t count = 0;
    for (MYSQL_ROW row; (row = mysql_client_row(&session->client));) {
        unsigned long long attempt = strtoull(row[1], NULL, 10);
        if (which == JDBC_ANY_SESSION || (which == JDBC_NEWER_SESSION ? attempt > own : attempt < own))
            *WEIR_PUSH(ids, count) = strtoull(row[0], NULL, 10);
    }
    *found = count > 0;
    weir_status status = WEIR_OK;
    for (uint32_t i = 0; i < count && which == JDBC_OLDER_SESSION && status == WEIR_OK; i++) {
        status = mysql_client_query(&session->client, err, "KILL %llu", ids[i]);
        if (session->client.error == ER_NO_SUCH_THREAD) status = WEIR_OK;
    }
    free(ids);
    return status;
}
