#include "connectors/jdbc/jdbc.h"

#define FOR_LOOKUPS(name, option_type)                             \
    {                                                              \
        .key = (name), .type = (option_type), .min = INT64_MIN,    \
        .doc = "For lookup joins. No meaning in a scan or a sink." \
    }

const weir_option jdbc_options[] = {
    {.key = "url",
     .required = true,
     .secret = true, /* it may hold a password */
     .doc = "JDBC URL of the database: jdbc:postgresql://host:5432/name or jdbc:mysql://host:3306/name."},
    {.key = "table-name", .required = true, .doc = "The table, as name or schema.name."},
    {.key = "username", .doc = "Database user. Set it together with 'password'."},
    {.key = "password", .secret = true, .doc = "Password of the database user."},
    {.key = "driver", .doc = "No meaning in Weir, which loads no Java class."},
    {.key = "compatible-mode", .doc = "No meaning in Weir, which asks the server for its mode."},
    {.key = "connection.max-retry-timeout",
     .type = WEIR_OPTION_DURATION,
     .fallback = "10s",
     .doc = "How long a host may take to answer while Weir connects to it."},

    {.key = "scan.partition.column",
     .doc = "A numeric column by which the scan is split. Needs the next three options."},
    {.key = "scan.partition.num", .type = WEIR_OPTION_INTEGER, .min = 1, .doc = "Number of splits."},
    {.key = "scan.partition.lower-bound",
     .type = WEIR_OPTION_INTEGER,
     .min = INT64_MIN,
     .doc = "The least value that is read. Rows below it, or with NULL, are left out."},
    {.key = "scan.partition.upper-bound",
     .type = WEIR_OPTION_INTEGER,
     .min = INT64_MIN,
     .doc = "The greatest value that is read."},
    {.key = "scan.split-size",
     .type = WEIR_OPTION_INTEGER,
     .min = 1,
     .fallback = "65536",
     .doc = "Rows in each split, where several readers share a table by its key."},
    WEIR_SCAN_PARALLELISM,
    {.key = "filter.handling.policy",
     .type = WEIR_OPTION_CHOICE,
     .choices = "always|never",
     .fallback = "always",
     .doc = "Whether the server is asked to apply the query's filter."},
    {.key = "scan.fetch-size",
     .type = WEIR_OPTION_INTEGER,
     .min = INT64_MIN,
     .doc = "No meaning in Weir, which always streams rows."},
    {.key = "scan.auto-commit", .type = WEIR_OPTION_BOOLEAN, .doc = "No meaning in Weir, which always streams rows."},

    {.key = "sink.buffer-flush.max-rows",
     .type = WEIR_OPTION_INTEGER,
     .doc = "Upper bound on the changes in one transaction. Unset or 0 leaves it to Weir."},
    {.key = "sink.buffer-flush.interval",
     .type = WEIR_OPTION_DURATION,
     .doc = "Upper bound on how long a writer holds a change. Unset or 0 leaves it to Weir, whose own is 1 s."},
    {.key = "sink.max-retries",
     .type = WEIR_OPTION_INTEGER,
     .fallback = "3",
     .doc = "How often a transaction is tried again after a deadlock or a lock time-out, before the job restarts."},
    {.key = "sink.delivery-guarantee",
     .type = WEIR_OPTION_CHOICE,
     .choices = "exactly-once|at-least-once|none",
     .doc = "For appends to a table without a key. Unset, they are exactly-once where the account allows it. 'none' is "
            "at-least-once too."},
    {.key = "sink.nul-replacement",
     .doc =
         "Text that stands for a NUL byte which the server cannot store; '' strips it. Unset, such a row is refused."},
    WEIR_SINK_PARALLELISM,

    FOR_LOOKUPS("lookup.cache", WEIR_OPTION_TEXT),
    FOR_LOOKUPS("lookup.max-retries", WEIR_OPTION_INTEGER),
    FOR_LOOKUPS("lookup.partial-cache.max-rows", WEIR_OPTION_INTEGER),
    FOR_LOOKUPS("lookup.partial-cache.expire-after-write", WEIR_OPTION_DURATION),
    FOR_LOOKUPS("lookup.partial-cache.expire-after-access", WEIR_OPTION_DURATION),
    FOR_LOOKUPS("lookup.partial-cache.cache-missing-key", WEIR_OPTION_BOOLEAN),
    FOR_LOOKUPS("lookup.cache.max-rows", WEIR_OPTION_INTEGER),
    FOR_LOOKUPS("lookup.cache.ttl", WEIR_OPTION_DURATION),
    FOR_LOOKUPS("lookup.cache.caching-missing-key", WEIR_OPTION_BOOLEAN),
    {0},
};
