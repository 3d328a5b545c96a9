/* JDBC URLs of PostgreSQL and its relatives, read into what libpq needs. No error repeats text that might be part of
 * a password. */
#ifndef CONNECTORS_POSTGRES_URL_H
#define CONNECTORS_POSTGRES_URL_H

#include "common/arena.h"

typedef struct {
    const char *name, *port;
} pg_host;

typedef struct {
    const char *keyword, *value;
} pg_setting;

typedef struct {
    arena memory; /* owns all below */
    pg_host *hosts;
    uint32_t host_count;
    pg_setting *settings; /* under libpq's keywords */
    uint32_t setting_count;
    const char *search_path; /* or NULL */
    int connect_timeout_ms;  /* for each host. 0: no limit; -1: the URL does not say. */
    int socket_timeout_ms;   /* 0: no limit */
    bool wants_standby;
} pg_url;

bool pg_url_has_scheme(const char *text);
/* Free out whether or not this succeeds. */
weir_status pg_url_parse(const char *text, pg_url *out, weir_error *err);
void pg_url_free(pg_url *url);
/* Copies the value, and replaces an earlier one. */
void pg_url_set(pg_url *url, const char *keyword, const char *value);
/* NULL if it is not set. */
const char *pg_url_get(const pg_url *url, const char *keyword);

#endif
