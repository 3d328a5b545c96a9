#include "connectors/jdbc/marks.h"

#include <inttypes.h>

#include "connectors/jdbc/fence.h"
#include "connectors/jdbc/session.h"

#define TABLE "weir_commits"
/* A writer is known by its job's id, its owner and its subtask. */
#define WRITER "'%s %s %" PRIu32 "'"
#define OF_THIS_SINK "writer LIKE '%s %s %%'"
#define SINK_OF(session) (session)->shared.context->job_id, jdbc_owner_of((session)->shared.context).text

static bool is_demanded(const weir_table *table) {
    return weir_option_given(&table->options, "sink.delivery-guarantee");
}

bool jdbc_marks_are_wanted(const weir_table *table) {
    return !table->overwrite && !table->rows_key.count &&
           (!is_demanded(table) || weir_option_is(&table->options, "sink.delivery-guarantee", "exactly-once"));
}

static weir_status look_for_table(jdbc_session *session, bool *exists, bool *usable, weir_error *err) {
    WEIR_TRY(jdbc_has_sibling(session, TABLE, exists, err));
    return session->driver->may_keep(session, TABLE, *exists, usable, err);
}

static weir_status cannot_keep(jdbc_session *session, bool exists, bool warn, weir_error *err) {
    const weir_context *context = session->shared.context;
    const char *cause = session->table.lacks_rollback
                            ? "it has no transactions"
                            : arena_format(&session->memory, "user %s may not %s the table %s." TABLE, session->user,
                                           exists ? "read and write" : "create", session->table.schema);
    if (!is_demanded(context->table)) {
        if (warn)
            weir_warn(context, "rows may reach table %s twice after a failure (at-least-once), because %s",
                      session->shown, cause);
        return WEIR_OK;
    }
    weir_error_set(err, (weir_sql_pos){0}, "cannot append to table %s exactly once, because %s", session->shown, cause);
    weir_hint(err, "Change that, declare a primary key, or set 'sink.delivery-guarantee' to 'at-least-once'.");
    return WEIR_INVALID;
}

weir_status jdbc_marks_check(jdbc_session *session, weir_error *err) {
    bool exists = false, usable = false;
    WEIR_TRY(look_for_table(session, &exists, &usable, err));
    return usable && !session->table.lacks_rollback ? WEIR_OK : cannot_keep(session, exists, true, err);
}

static weir_status create_table(jdbc_session *session, weir_error *err) {
    weir_status status = jdbc_execute(session, NULL, err,
                                      "CREATE TABLE %s." TABLE " (writer varchar(64) NOT NULL PRIMARY KEY,"
                                      " checkpoint_id bigint NOT NULL, row_count bigint NOT NULL)%s",
                                      session->table.schema, session->driver->table_options);
    /* Another job may have got there first. */
    bool exists = false;
    weir_error ignored;
    if (status == WEIR_INVALID && jdbc_has_sibling(session, TABLE, &exists, &ignored) == WEIR_OK && exists)
        return WEIR_OK;
    return status;
}

static weir_status select_mark(jdbc_session *session, uint32_t subtask, const char *locking, jdbc_mark *mark,
                               bool *found, weir_error *err) {
    weir_buffer answer = {0};
    weir_status status =
        jdbc_execute(session, &answer, err,
                     "SELECT concat(checkpoint_id, ' ', row_count) FROM %s." TABLE " WHERE writer = " WRITER "%s",
                     session->table.schema, SINK_OF(session), subtask, locking);
    char *rest = NULL;
    mark->checkpoint = strtoull(weir_buffer_text(&answer), &rest, 10);
    mark->rows = strtoull(rest, NULL, 10);
    *found = answer.size > 0;
    weir_buffer_free(&answer);
    return status;
}

static weir_status prepare_mark(jdbc_session *session, uint32_t subtask, weir_error *err) {
    const weir_context *context = session->shared.context;
    jdbc_mark mark;
    bool found = false;
    WEIR_TRY(select_mark(session, subtask, "", &mark, &found, err));
    if (!found)
        return jdbc_execute(session, NULL, err, "INSERT INTO %s." TABLE " VALUES (" WRITER ", 0, 0)",
                            session->table.schema, SINK_OF(session), subtask);
    if (mark.checkpoint <= context->checkpoint) return WEIR_OK;
    /* New committables would pass for written. */
    weir_warn(context,
              "table %s has rows from after checkpoint %" PRIu64 ", from which the job resumes, and gets them again",
              session->shown, context->checkpoint);
    return jdbc_mark_move(session, subtask, mark, (jdbc_mark){context->checkpoint, INT64_MAX}, err);
}

weir_status jdbc_marks_prepare(jdbc_session *session, weir_error *err) {
    bool exists = false, usable = false;
    WEIR_TRY(look_for_table(session, &exists, &usable, err));
    if (!usable || session->table.lacks_rollback) return cannot_keep(session, exists, false, err);
    if (!exists) WEIR_TRY(create_table(session, err));
    for (uint32_t i = 0; i < session->shared.context->parallelism; i++) WEIR_TRY(prepare_mark(session, i, err));
    return WEIR_OK;
}

weir_status jdbc_marks_remove(jdbc_session *session, weir_error *err) {
    bool exists = false, usable = false;
    WEIR_TRY(look_for_table(session, &exists, &usable, err));
    if (!exists || !usable) return WEIR_OK;
    return jdbc_execute(session, NULL, err, "DELETE FROM %s." TABLE " WHERE " OF_THIS_SINK, session->table.schema,
                        SINK_OF(session));
}

weir_status jdbc_mark_read(jdbc_session *session, uint32_t subtask, jdbc_mark *mark, bool *found, weir_error *err) {
    bool exists = false, usable = false;
    *found = false;
    WEIR_TRY(look_for_table(session, &exists, &usable, err));
    return exists && usable ? select_mark(session, subtask, "", mark, found, err) : WEIR_OK;
}

weir_status jdbc_mark_move(jdbc_session *session, uint32_t subtask, jdbc_mark from, jdbc_mark to, weir_error *err) {
    jdbc_mark stored;
    bool found = false;
    WEIR_TRY(select_mark(session, subtask, " FOR UPDATE", &stored, &found, err));
    if (!found || stored.checkpoint != from.checkpoint || stored.rows != from.rows)
        return weir_fail(err, WEIR_UNAVAILABLE, "something else has changed this job's row in %s." TABLE,
                         session->table.schema);
    return jdbc_execute(session, NULL, err,
                        "UPDATE %s." TABLE " SET checkpoint_id = %" PRIu64 ", row_count = %" PRIu64
                        " WHERE writer = " WRITER,
                        session->table.schema, to.checkpoint, to.rows, SINK_OF(session), subtask);
}
