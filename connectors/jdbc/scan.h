/* What the enumerator and the readers of a source share. A split is a condition in the server's SQL. */
#ifndef CONNECTORS_JDBC_SCAN_H
#define CONNECTORS_JDBC_SCAN_H

#include "common/pack.h"
#include "connectors/jdbc/session.h"

#define JDBC_SCAN_FORMAT 1

typedef struct {
    jdbc_session *session;
    const char *filter;    /* what the server can apply of the query's, or "" */
    uint64_t limit;        /* the rows that any split need give, or 0 for all */
    const char *signature; /* of all that stored conditions depend on */
} jdbc_scan;

/* Give out->session to jdbc_disconnect whether or not this succeeds. */
weir_status jdbc_scan_open(const weir_context *context, jdbc_scan *out, weir_error *err);
/* Appends a WHERE clause for those of the conditions that are not "", if any. */
void jdbc_write_where(weir_buffer *sql, const char *const *conditions, size_t count);
/* Says which table a failure is about, and returns status. */
weir_status jdbc_scan_outcome(const jdbc_scan *scan, weir_status status, weir_error *err);

/* Starts the enumerator's state or a split. */
void jdbc_scan_pack_head(weir_buffer *out, const jdbc_scan *scan);
/* Fails if the rest was stored for another scan. */
weir_status jdbc_scan_unpack_head(unpacker *in, const jdbc_scan *scan, weir_error *err);

typedef struct {
    const char *range; /* or "" for the whole table */
    /* What has been read of it. A table with an order goes on after a key, and one without after so many rows. */
    const char *after;
    uint64_t rows, hash_sum;
} jdbc_split;

void jdbc_split_pack(weir_buffer *out, const jdbc_scan *scan, const jdbc_split *split);
weir_status jdbc_split_unpack(weir_bytes packed, const jdbc_scan *scan, arena *memory, jdbc_split *out,
                              weir_error *err);

#endif
