#include "connectors/jdbc/libpq/driver.h"

#include "connectors/jdbc/libpq/session.h"

/* Going through pg_settings skips whatever a server does not have.
 *
 * Every join here is of a few thousand keys to a table of any size. Left to itself the planner often scans the table,
 * and with scans forbidden its estimates grow so large that it compiles each statement. A checkpoint relies on commits
 * being durable, and a writer may be idle for days. */
static const char settings_sql[] =
    "SELECT set_config(p.name, w.wanted, false) FROM pg_settings p JOIN (VALUES"
    " ('enable_seqscan', 'off'), ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'), ('enable_material', 'off'),"
    " ('jit', 'off'), ('default_transaction_isolation', 'read committed'), ('synchronous_commit', 'on'),"
    " ('idle_session_timeout', '0')"
    ") w (name, wanted) ON w.name = p.name WHERE p.name <> 'synchronous_commit' OR p.setting = 'off'";

/* Free url whether or not this succeeds. */
static weir_status read_url(const weir_context *context, pg_url *url, weir_error *err) {
    weir_status status = pg_url_parse(weir_option_text(&context->table->options, "url"), url, err);
    if (status == WEIR_OK && url->wants_standby) {
        status = weir_fail(err, WEIR_INVALID, "the URL asks for a standby, which cannot be written to");
        weir_hint(err, "Write targetServerType=primary.");
    }
    if (status == WEIR_OK) return WEIR_OK;
    weir_error_prefix(err, "table \"%s\"", context->table->name);
    err->pos = jdbc_url_pos(context);
    return status;
}

static weir_status check_url(const weir_context *context, weir_error *err) {
    pg_url url;
    weir_status status = read_url(context, &url, err);
    pg_url_free(&url);
    return status;
}

/* As in Java's driver, what the URL says comes before the options. */
static void complete_url(const weir_context *context, pg_url *url) {
    const weir_options *options = &context->table->options;
    const char *user = weir_option_text(options, "username"), *password = weir_option_text(options, "password");
    if (user && !pg_url_get(url, "user")) pg_url_set(url, "user", user);
    if (password && !pg_url_get(url, "password")) pg_url_set(url, "password", password);
    if (url->connect_timeout_ms < 0)
        url->connect_timeout_ms = (int)WEIR_MIN(weir_option_int(options, "connection.max-retry-timeout"), INT32_MAX);
    char *name = libpq_session_name(context);
    pg_url_set(url, "application_name", name);
    free(name);
}

static weir_status connect_session(const weir_context *context, jdbc_session **out, weir_error *err) {
    libpq_session *session = weir_alloc(1, sizeof *session);
    session->base = (jdbc_session){.context = context, .driver = &libpq_driver};
    *out = &session->base;
    pg_url url;
    weir_status status = read_url(context, &url, err);
    if (status == WEIR_OK) {
        complete_url(context, &url);
        status = pg_connect(context, &url, true, &session->client, err);
    }
    pg_url_free(&url);
    return status == WEIR_OK ? pg_query(&session->client, settings_sql, NULL, 0, NULL, err) : status;
}

static void disconnect(jdbc_session *base) {
    libpq_session *session = (libpq_session *)base;
    pg_close(&session->client);
    pg_table_free(&session->table);
    arena_release(&session->memory);
    weir_buffer_free(&session->encoded);
    free(session);
}

static weir_status query(jdbc_session *base, const char *sql, weir_buffer *value, weir_error *err) {
    libpq_session *session = (libpq_session *)base;
    return libpq_outcome(session, pg_query_value(&session->client, sql, NULL, 0, value, err));
}

const jdbc_driver libpq_driver = {
    .takes_url = pg_url_has_scheme,
    .check_url = check_url,
    .connect = connect_session,
    .disconnect = disconnect,
    .query = query,
    .fence = libpq_fence,
    .bind = libpq_bind,
    .remove = libpq_remove,
    .upsert = libpq_upsert,
    .start_load = libpq_start_load,
    .finish_load = libpq_finish_load,
    .blame = libpq_blame,
};
