/* JDBC URLs of PostgreSQL and its relatives, read into what libpq needs. */
#ifndef CONNECTORS_POSTGRES_URL_H
#define CONNECTORS_POSTGRES_URL_H

#include "connectors/shared/url.h"

typedef enum { PG_ANY_SERVER, PG_PRIMARY, PG_STANDBY, PG_RATHER_PRIMARY, PG_RATHER_STANDBY } pg_role;

typedef struct {
    const char *keyword, *value;
} pg_setting;

typedef struct {
    arena memory; /* owns all below */
    url_host *hosts;
    uint32_t host_count;
    pg_setting *settings; /* under libpq's keywords */
    uint32_t setting_count;
    const char *search_path; /* or NULL */
    int connect_timeout_ms;  /* for each host. 0: no limit; -1: the URL does not say. */
    int socket_timeout_ms;   /* 0: no limit */
    pg_role role;
} pg_url;

/* Free out whether or not this succeeds. */
weir_status pg_url_parse(const char *text, pg_url *out, weir_error *err);
/* The same for libpq's own form: postgresql://user:password@host:port/database?name=value. */
weir_status pg_url_parse_libpq(const char *text, pg_url *out, weir_error *err);
void pg_url_free(pg_url *url);
/* Copies the value, and replaces an earlier one. */
void pg_url_set(pg_url *url, const char *keyword, const char *value);
/* NULL if it is not set. */
const char *pg_url_get(const pg_url *url, const char *keyword);

#endif
