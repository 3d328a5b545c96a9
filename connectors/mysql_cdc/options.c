#include "connectors/mysql_cdc/config.h"

#include "weir/connector.h"

#define NO_MEANING(name, kind, reason) \
    { .key = (name), .type = (kind), .doc = "No meaning in Weir: " reason }
#define FOR_OTHER_MODES(name, kind) \
    { .key = (name), .type = (kind), .doc = "No meaning in Weir: it belongs to a startup mode that is refused." }
#define ONLY_FALSE(name, reason) \
    { .key = (name), .type = WEIR_OPTION_BOOLEAN, .fallback = "false", .doc = "'true' is refused: " reason }
#define DISTRIBUTION_FACTOR(bound)                                                                                  \
    {                                                                                                               \
        .key = "chunk-key.even-distribution.factor." bound, .old_key = "split-key.even-distribution.factor." bound, \
        .type = WEIR_OPTION_NUMBER,                                                                                 \
        .doc = "No meaning in Weir: how densely the keys lie is measured as the snapshot goes on."                  \
    }

const weir_option cdc_options[] = {
    {.key = "hostname", .required = true, .doc = "Host of the server. It is always reached over TCP."},
    {.key = "port", .type = WEIR_OPTION_INTEGER, .fallback = "3306", .min = 1, .max = 65535, .doc = "Its port."},
    {.key = "username", .required = true, .doc = "A user with SELECT, REPLICATION SLAVE and REPLICATION CLIENT."},
    {.key = "password", .required = true, .secret = true, .doc = "That user's password."},
    {.key = "database-name", .required = true, .doc = "The database's name, or a regular expression for it."},
    {.key = "table-name", .required = true, .doc = "The table's name, or a regular expression that one table matches."},
    {.key = "server-id",
     .doc = "Replica id for the log's reader, or a range such as 5400-5404 to draw it from. The default is a random "
            "id above a billion."},
    {.key = "server-time-zone",
     .doc = "Zone in which a TIMESTAMP column reads as a wall clock. The default is table.local-time-zone."},
    {.key = "scan.startup.mode",
     .type = WEIR_OPTION_CHOICE,
     .choices = "initial|snapshot|latest-offset|earliest-offset|specific-offset|timestamp",
     .fallback = "initial",
     .doc = "'initial' reads the table and then follows the log, 'snapshot' only reads, and 'latest-offset' only "
            "follows. The other modes are refused."},
    {.key = "scan.incremental.snapshot.chunk.size",
     .type = WEIR_OPTION_INTEGER,
     .min = 1,
     .max = INT32_MAX,
     .doc = "Rows in a chunk of the snapshot. The default is as many as make 8 MB, and at most 65536."},
    WEIR_SCAN_PARALLELISM,
    {.key = "connect.timeout",
     .type = WEIR_OPTION_DURATION,
     .fallback = "30s",
     .doc = "How long to wait for a connection, and how long the log's may stay silent (at least 3 s)."},
    {.key = "connect.max-retries",
     .type = WEIR_OPTION_INTEGER,
     .fallback = "3",
     .max = 1000,
     .doc = "Further tries to connect before the job restarts."},
    {.key = "jdbc.properties.*",
     .secret = true,
     .doc = "sslMode, useSSL, requireSSL, verifyServerCertificate and serverSslCert (a PEM file) are honoured. Other "
            "TLS settings "
            "are refused, and the rest is ignored."},
    {.key = "debezium.*",
     .secret = true,
     .doc = "database.ssl.mode is honoured. Settings that would change the rows are refused, and the rest is ignored."},
    ONLY_FALSE("scan.newly-added-table.enabled", "a source reads one table."),
    ONLY_FALSE("scan.parse.online.schema.changes.enabled", "swapping the table for another stops the job."),
    ONLY_FALSE("scan.read-changelog-as-append-only.enabled", "rows keep their kinds."),
    NO_MEANING("heartbeat.interval", WEIR_OPTION_DURATION, "an idle server is asked for a heartbeat every second."),
    NO_MEANING("connection.pool.size", WEIR_OPTION_INTEGER, "each reader has its own connection."),
    NO_MEANING("scan.incremental.snapshot.enabled", WEIR_OPTION_BOOLEAN, "every snapshot is read in chunks."),
    NO_MEANING("scan.incremental.snapshot.backfill.skip", WEIR_OPTION_BOOLEAN, "chunks are exact without a backfill."),
    NO_MEANING("scan.incremental.snapshot.unbounded-chunk-first.enabled", WEIR_OPTION_BOOLEAN,
               "a chunk of any size is streamed."),
    NO_MEANING("scan.incremental.snapshot.chunk.key-column", WEIR_OPTION_TEXT, "chunks are cut by the whole key."),
    NO_MEANING("scan.incremental.close-idle-reader.enabled", WEIR_OPTION_BOOLEAN, "idle readers always end."),
    NO_MEANING("scan.snapshot.fetch.size", WEIR_OPTION_INTEGER, "rows are streamed."),
    NO_MEANING("chunk-meta.group.size", WEIR_OPTION_INTEGER, "the list of chunks travels whole."),
    NO_MEANING("use.legacy.json.format", WEIR_OPTION_BOOLEAN, "JSON reads as the server prints it."),
    DISTRIBUTION_FACTOR("lower-bound"),
    DISTRIBUTION_FACTOR("upper-bound"),
    FOR_OTHER_MODES("scan.startup.timestamp-millis", WEIR_OPTION_INTEGER),
    FOR_OTHER_MODES("scan.startup.specific-offset.file", WEIR_OPTION_TEXT),
    FOR_OTHER_MODES("scan.startup.specific-offset.pos", WEIR_OPTION_INTEGER),
    FOR_OTHER_MODES("scan.startup.specific-offset.gtid-set", WEIR_OPTION_TEXT),
    FOR_OTHER_MODES("scan.startup.specific-offset.skip-events", WEIR_OPTION_INTEGER),
    FOR_OTHER_MODES("scan.startup.specific-offset.skip-rows", WEIR_OPTION_INTEGER),
    {0},
};
