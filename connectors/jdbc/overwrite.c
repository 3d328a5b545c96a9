#include "connectors/jdbc/overwrite.h"

#include <inttypes.h>
#include <xxhash.h>

#include "connectors/jdbc/bind.h"
#include "connectors/jdbc/fence.h"

/* Rows without a key cannot be written twice to no effect, so each bears the id of the last barrier before it. */
#define TAG "weir_barrier"
#define KEPT "_kept"
/* Longer than a job that is alive goes without a session, unless it waits to restart. */
#define ORPHAN_WAIT_MS 1500
#define ORPHAN_POLL_MS 50

/* That of all staging tables for this target. */
static const char *name_prefix(jdbc_session *session) {
    return arena_format(&session->memory, "weir_stage_%08" PRIx32 "_",
                        XXH32(session->shown, strlen(session->shown), 0));
}

/* That of a job which can be resumed says so, because no one else may then drop it. */
static const char *staging_name(jdbc_session *session) {
    const weir_context *context = session->shared.context;
    return arena_format(&session->memory, "%s%s%s", name_prefix(session), jdbc_owner_of(context).text,
                        context->durable ? KEPT : "");
}

static weir_status drop(jdbc_session *session, const char *name, weir_error *err) {
    return jdbc_execute(session, NULL, err, "DROP TABLE IF EXISTS %s.%s", session->table.schema, name);
}

static weir_status cannot_overwrite(const jdbc_session *session, const char *cause, const char *hint, weir_error *err) {
    weir_error_set(err, (weir_sql_pos){0}, "cannot overwrite table %s: %s", session->shown, cause);
    weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}

weir_status jdbc_overwrite_check(jdbc_session *session, weir_error *err) {
    if (session->table.lacks_rollback)
        return cannot_overwrite(session, "it has no transactions, so a failure would lose its rows",
                                "Use an ordinary table, in MySQL one with ENGINE = InnoDB.", err);
    if (session->table.cascades)
        return cannot_overwrite(session, "a foreign key would pass the deletion of its old rows on to another table",
                                "Use INSERT INTO with a primary key, or give that foreign key ON DELETE NO ACTION.",
                                err);
    bool allowed = false;
    WEIR_TRY(session->driver->may_keep(session, staging_name(session), false, &allowed, err));
    if (allowed) return WEIR_OK;
    return cannot_overwrite(
        session,
        arena_format(&session->memory, "user %s may not make a staging table in %s", session->user,
                     session->table.schema),
        "Grant CREATE on that schema. In MySQL, grant CREATE, DROP, SELECT, INSERT, UPDATE and DELETE on the database.",
        err);
}

static weir_status create(jdbc_session *session, const char *name, weir_error *err) {
    WEIR_TRY(jdbc_bind_columns(session, false, err));
    weir_buffer sql = {0};
    for (uint32_t i = 0; i < session->schema.count; i++) {
        const jdbc_column *column = jdbc_column_of(session, i);
        bool not_null = column->not_null || session->conversions[i].is_key;
        weir_buffer_printf(&sql, "%s %s%s %sNULL, ", column->quoted, column->type, column->collation,
                           not_null ? "NOT " : "");
    }
    if (session->key.count)
        weir_buffer_printf(&sql, "PRIMARY KEY (%s)", jdbc_list_fields(session, session->key));
    else
        weir_buffer_append_text(&sql, TAG " bigint NOT NULL");
    weir_status status = jdbc_execute(session, NULL, err, "CREATE TABLE %s.%s (%s)%s", session->table.schema, name,
                                      arena_take(&session->memory, &sql), session->driver->table_options);
    if (status == WEIR_INVALID) weir_error_prefix(err, "cannot make a staging table for table %s", session->shown);
    return status;
}

static weir_status staging_is_gone(jdbc_session *session, const char *name, weir_error *err) {
    return cannot_overwrite(session, arena_format(&session->memory, "its staging table %s is gone", name),
                            "The table has its old rows. Run the statement again.", err);
}

weir_status jdbc_overwrite_prepare(jdbc_session *session, weir_error *err) {
    const char *name = staging_name(session);
    uint64_t checkpoint = session->shared.context->checkpoint;
    if (checkpoint == 0) {
        WEIR_TRY(drop(session, name, err));
        return create(session, name, err);
    }
    bool exists = false;
    WEIR_TRY(jdbc_has_sibling(session, name, &exists, err));
    if (!exists) return staging_is_gone(session, name, err);
    if (session->key.count) return WEIR_OK;
    return jdbc_execute(session, NULL, err, "DELETE FROM %s.%s WHERE " TAG " >= %" PRIu64, session->table.schema, name,
                        checkpoint);
}

weir_status jdbc_overwrite_enter(jdbc_session *session, weir_error *err) {
    const char *name = staging_name(session);
    weir_status status = session->driver->describe(session, name, err);
    if (status == WEIR_INVALID) return staging_is_gone(session, name, err);
    if (status != WEIR_OK || session->key.count) return status;
    uint32_t count = session->schema.count;
    weir_field *fields = arena_alloc(&session->memory, count + 1, sizeof *fields);
    memcpy(fields, session->schema.fields, count * sizeof *fields);
    fields[count] = (weir_field){.name = TAG, .type = {.id = WEIR_BIGINT, .not_null = true}};
    jdbc_set_schema(session, (weir_schema){fields, count + 1});
    return WEIR_OK;
}

static weir_status replace_rows(jdbc_session *session, const char *name, weir_error *err) {
    const char *table = session->table.quoted, *columns = jdbc_list_fields(session, session->all);
    const char *insert = arena_format(&session->memory, "INSERT INTO %s (%s) SELECT %s FROM %s.%s", table, columns,
                                      columns, session->table.schema, name);
    /* In one statement, so that a foreign key is content with a row that comes back. The count makes it delete first.
     */
    if (session->table.referenced && session->driver->checks_references_late)
        return jdbc_execute(
            session, NULL, err,
            "WITH weir_old AS (DELETE FROM %s RETURNING 1) %s WHERE (SELECT count(*) FROM weir_old) >= 0", table,
            insert);
    WEIR_TRY(jdbc_execute(session, NULL, err, "DELETE FROM %s", table));
    return jdbc_execute(session, NULL, err, "%s", insert);
}

/* Where the staging table outlives the commit, a crash between the two only makes the same rows be published again. */
static weir_status publish(jdbc_session *session, const char *name, weir_error *err) {
    WEIR_TRY(replace_rows(session, name, err));
    if (session->driver->undoes_ddl) WEIR_TRY(drop(session, name, err));
    return jdbc_execute(session, NULL, err, "COMMIT");
}

static weir_status drop_if_orphaned(jdbc_session *session, const char *name, const char *owner, weir_error *err) {
    for (int waited_ms = 0; waited_ms < ORPHAN_WAIT_MS; waited_ms += ORPHAN_POLL_MS) {
        bool alive = false;
        WEIR_TRY(session->driver->find_sessions(session, owner, JDBC_ANY_SESSION, &alive, err));
        if (alive) return WEIR_OK;
        WEIR_TRY(weir_wait(session->shared.context, -1, 0, ORPHAN_POLL_MS, NULL, err));
    }
    return drop(session, name, err);
}

/* A job that has no state folder and is killed outright cannot clean up, so the next overwrite of its table does. */
static weir_status drop_orphans(jdbc_session *session, weir_error *err) {
    const char *prefix = name_prefix(session);
    weir_buffer names = {0};
    weir_status status = session->driver->list_siblings(session, prefix, &names, err);
    for (char *rest = weir_buffer_text(&names), *name; status == WEIR_OK && (name = strtok_r(rest, " ", &rest));) {
        const char *owner = name + WEIR_MIN(strlen(name), strlen(prefix));
        if (strlen(owner) == JDBC_OWNER_LENGTH && strspn(owner, "0123456789abcdef") == JDBC_OWNER_LENGTH)
            status = drop_if_orphaned(session, name, owner, err);
    }
    weir_buffer_free(&names);
    return status;
}

weir_status jdbc_overwrite_publish(jdbc_session *session, weir_error *err) {
    const weir_context *context = session->shared.context;
    const char *name = staging_name(session);
    bool exists = false;
    WEIR_TRY(jdbc_bind_columns(session, false, err));
    WEIR_TRY(session->driver->lock_table(session, err));
    /* Only under the lock: an earlier call's transaction may still have been committing. */
    WEIR_TRY(jdbc_has_sibling(session, name, &exists, err));
    if (!exists) return context->repeated ? WEIR_OK : staging_is_gone(session, name, err);
    weir_status status = publish(session, name, err);
    if (status == WEIR_INVALID) {
        weir_error_prefix(err, "cannot overwrite table %s", session->shown);
        weir_hint(
            err, "The table has its old rows. Change it so that it takes the new ones, or the query so that they fit.");
    }
    WEIR_TRY(status);
    /* The rows are published, whatever happens now. */
    if (drop(session, name, err) != WEIR_OK || drop_orphans(session, err) != WEIR_OK)
        weir_warn(context, "could not drop a staging table of table %s: %s", session->shown, err->message);
    return WEIR_OK;
}

weir_status jdbc_overwrite_abort(jdbc_session *session, weir_error *err) {
    return drop(session, staging_name(session), err);
}
