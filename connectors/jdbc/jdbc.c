/* The jdbc and gbase8c connectors. They differ in one thing: gbase8c does not ask the server for its dialect. */
#include "connectors/builtin.h"
#include "connectors/jdbc/writer.h"

#define FOR_READING(name, option_type)                                \
    {                                                                 \
        .key = (name), .type = (option_type), .min = INT64_MIN,       \
        .doc = "For reading the table. It has no meaning for a sink." \
    }

static const weir_option options[] = {
    {.key = "url",
     .required = true,
     .secret = true, /* it may hold a password */
     .doc = "JDBC URL of the database: jdbc:postgresql://host:5432/name."},
    {.key = "table-name", .required = true, .doc = "The table, as name or schema.name."},
    {.key = "username", .doc = "Database user. Set it together with 'password'."},
    {.key = "password", .secret = true, .doc = "Password of the database user."},
    {.key = "driver", .doc = "No meaning in Weir, which loads no Java class."},
    {.key = "compatible-mode", .doc = "No meaning in Weir, which asks the server for its mode."},
    {.key = "connection.max-retry-timeout",
     .type = WEIR_OPTION_DURATION,
     .fallback = "10s",
     .doc = "How long a host may take to answer while Weir connects to it."},
    {.key = "sink.buffer-flush.max-rows",
     .type = WEIR_OPTION_INTEGER,
     .doc = "Upper bound on the changes in one transaction. Unset or 0 leaves it to Weir."},
    {.key = "sink.buffer-flush.interval",
     .type = WEIR_OPTION_DURATION,
     .doc = "Upper bound on how long a busy writer holds a change. An idle one flushes at once."},
    {.key = "sink.max-retries",
     .type = WEIR_OPTION_INTEGER,
     .doc = "No meaning in Weir: after a passing fault the job restarts from its last checkpoint."},
    WEIR_SINK_PARALLELISM,
    FOR_READING("filter.handling.policy", WEIR_OPTION_TEXT),
    FOR_READING("scan.partition.column", WEIR_OPTION_TEXT),
    FOR_READING("scan.partition.num", WEIR_OPTION_INTEGER),
    FOR_READING("scan.partition.lower-bound", WEIR_OPTION_INTEGER),
    FOR_READING("scan.partition.upper-bound", WEIR_OPTION_INTEGER),
    FOR_READING("scan.fetch-size", WEIR_OPTION_INTEGER),
    FOR_READING("scan.auto-commit", WEIR_OPTION_BOOLEAN),
    FOR_READING("lookup.cache", WEIR_OPTION_TEXT),
    FOR_READING("lookup.max-retries", WEIR_OPTION_INTEGER),
    FOR_READING("lookup.partial-cache.max-rows", WEIR_OPTION_INTEGER),
    FOR_READING("lookup.partial-cache.expire-after-write", WEIR_OPTION_DURATION),
    FOR_READING("lookup.partial-cache.expire-after-access", WEIR_OPTION_DURATION),
    FOR_READING("lookup.partial-cache.cache-missing-key", WEIR_OPTION_BOOLEAN),
    FOR_READING("lookup.cache.max-rows", WEIR_OPTION_INTEGER),
    FOR_READING("lookup.cache.ttl", WEIR_OPTION_DURATION),
    FOR_READING("lookup.cache.caching-missing-key", WEIR_OPTION_BOOLEAN),
    {0},
};

static weir_status plan(const weir_context *context, weir_sink_traits *traits, weir_error *err) {
    const weir_table *table = context->table;
    if (!weir_option_given(&table->options, "username") != !weir_option_given(&table->options, "password")) {
        weir_error_set(err, table->pos, "table \"%s\" has only one of 'username' and 'password'", table->name);
        weir_hint(err, "Set both or neither. Where the server asks for no password, write 'password' = ''.");
        return WEIR_INVALID;
    }
    const jdbc_driver *driver = NULL;
    WEIR_TRY(jdbc_find_driver(context, &driver, err));
    *traits = (weir_sink_traits){.mode = table->rows_key.count ? WEIR_SINK_UPSERT : WEIR_SINK_APPEND, .fences = true};
    return driver->check_url(context, err);
}

static weir_status check(const weir_context *context, const jdbc_dialect *dialect, weir_sink_traits *traits,
                         weir_error *err) {
    jdbc_session *session = NULL;
    weir_status status = jdbc_connect(context, dialect, &session, err);
    if (status == WEIR_OK) status = session->driver->bind(session, true, err);
    if (status == WEIR_OK) traits->single_writer |= session->single_writer;
    jdbc_disconnect(session);
    return status;
}

static weir_status recover(const weir_context *context, const weir_committable *committables, uint32_t count,
                           weir_error *err) {
    (void)committables;
    (void)count;
    jdbc_session *session = NULL;
    /* Both connectors ask for the dialect here: it decides only how a session is ended. */
    weir_status status = jdbc_connect(context, NULL, &session, err);
    if (status == WEIR_OK) status = session->driver->fence(session, err);
    jdbc_disconnect(session);
    return status;
}

static weir_status open_writer(const weir_context *context, const jdbc_dialect *dialect, void **writer,
                               weir_error *err) {
    jdbc_session *session = NULL;
    weir_status status = jdbc_connect(context, dialect, &session, err);
    /* Again, for an older writer that has connected since recover_global, or in case this is that writer. */
    if (status == WEIR_OK) status = session->driver->fence(session, err);
    if (status == WEIR_OK) status = session->driver->bind(session, false, err);
    if (status == WEIR_OK)
        *writer = jdbc_writer_new(session);
    else
        jdbc_disconnect(session);
    return status;
}

static weir_status check_jdbc(const weir_context *context, weir_sink_traits *traits, weir_error *err) {
    return check(context, NULL, traits, err);
}

static weir_status check_gbase8c(const weir_context *context, weir_sink_traits *traits, weir_error *err) {
    return check(context, &jdbc_opengauss, traits, err);
}

static weir_status open_jdbc(const weir_context *context, weir_writer_host *host, void **writer, weir_error *err) {
    (void)host;
    return open_writer(context, NULL, writer, err);
}

static weir_status open_gbase8c(const weir_context *context, weir_writer_host *host, void **writer, weir_error *err) {
    (void)host;
    return open_writer(context, &jdbc_opengauss, writer, err);
}

#define SINK(check_function, open_function)                                          \
    &(const weir_sink) {                                                             \
        .plan = plan, .check = (check_function), .recover_global = recover,          \
        .writer = &(const weir_writer){.open = (open_function),                      \
                                       .write = jdbc_writer_write,                   \
                                       .idle = jdbc_writer_idle,                     \
                                       .prepare_commit = jdbc_writer_prepare_commit, \
                                       .close = jdbc_writer_close},                  \
    }

const weir_connector jdbc_connector = {
    .abi_version = WEIR_ABI_VERSION,
    .name = "jdbc",
    .doc = "Writes to a table in PostgreSQL or openGauss.",
    .options = options,
    .sink = SINK(check_jdbc, open_jdbc),
};

const weir_connector gbase8c_connector = {
    .abi_version = WEIR_ABI_VERSION,
    .name = "gbase8c",
    .doc = "Writes to a table in GBase 8c, with SQL that openGauss and PostgreSQL 15 both take.",
    .options = options,
    .sink = SINK(check_gbase8c, open_gbase8c),
};
