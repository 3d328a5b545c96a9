#include "connectors/postgres/url.h"

#include <ctype.h>
#include <strings.h>

#include "common/suggest.h"
#include "weir/options.h"

#define DEFAULT_PORT "5432"
#define MAX_TIMEOUT_SECONDS (INT32_MAX / 1000)
#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

typedef enum {
    PASSED_ON,
    SCHEMA,
    CONNECT_TIMEOUT,
    SOCKET_TIMEOUT,
    SERVER_TYPE,
    TLS_VERIFIED,
    TLS_REQUIRED,
    TLS_FACTORY,
} parameter_use;

typedef struct {
    const char *name;
    parameter_use use;
    const char *keyword; /* libpq's, for PASSED_ON */
    const char *choices; /* NULL: any value */
} parameter;

static const parameter parameters[] = {
    {"user", PASSED_ON, "user", NULL},
    {"password", PASSED_ON, "password", NULL},
    {"options", PASSED_ON, "options", NULL},
    {"sslmode", PASSED_ON, "sslmode", "disable|allow|prefer|require|verify-ca|verify-full"},
    {"sslrootcert", PASSED_ON, "sslrootcert", NULL},
    {"sslcert", PASSED_ON, "sslcert", NULL},
    {"sslkey", PASSED_ON, "sslkey", NULL},
    {"sslpassword", PASSED_ON, "sslpassword", NULL},
    {"channelBinding", PASSED_ON, "channel_binding", "disable|prefer|require"},
    {"gssEncMode", PASSED_ON, "gssencmode", "disable|prefer|require"},
    {"kerberosServerName", PASSED_ON, "krbsrvname", NULL},
    {"currentSchema", SCHEMA, NULL, NULL},
    {"connectTimeout", CONNECT_TIMEOUT, NULL, NULL},
    {"loginTimeout", CONNECT_TIMEOUT, NULL, NULL},
    {"socketTimeout", SOCKET_TIMEOUT, NULL, NULL},
    {"targetServerType", SERVER_TYPE, NULL,
     "any|primary|master|preferPrimary|preferSecondary|preferSlave|secondary|slave"},
    {"ssl", TLS_VERIFIED, NULL, "true|false"},
    {"useSSL", TLS_REQUIRED, NULL, "true|false"},
    {"sslfactory", TLS_FACTORY, NULL,
     "org.postgresql.ssl.LibPQFactory|org.postgresql.ssl.NonValidatingFactory|org.opengauss.ssl.NonValidatingFactory"},
};

/* These tune a Java driver. The last row is MySQL's, which people carry over and PostgreSQL's driver passes by. */
static const char meaningless[] =
    "ApplicationName|assumeMinServerVersion|autosave|batchMode|binaryTransfer|defaultRowFetchSize|fetchsize|"
    "hostRecheckSeconds|loadBalanceHosts|loggerLevel|loggerFile|preferQueryMode|prepareThreshold|"
    "preparedStatementCacheQueries|preparedStatementCacheSizeMiB|reWriteBatchedInserts|stringtype|tcpKeepAlive|"
    "allowMultiQueries|autoReconnect|characterEncoding|rewriteBatchedStatements|serverTimezone|useUnicode";

typedef struct {
    pg_url *url;
    bool tls_demanded, tls_verified, verification_waived;
    bool after_password; /* what follows may be the rest of a password that holds a bare '&' */
} url_reader;

void pg_url_free(pg_url *url) {
    arena_release(&url->memory);
}

static pg_setting *find_setting(const pg_url *url, const char *keyword) {
    for (uint32_t i = 0; i < url->setting_count; i++)
        if (strcmp(url->settings[i].keyword, keyword) == 0) return &url->settings[i];
    return NULL;
}

const char *pg_url_get(const pg_url *url, const char *keyword) {
    const pg_setting *setting = find_setting(url, keyword);
    return setting ? setting->value : NULL;
}

void pg_url_set(pg_url *url, const char *keyword, const char *value) {
    pg_setting *setting = find_setting(url, keyword);
    if (!setting) setting = ARENA_PUSH(&url->memory, url->settings, url->setting_count);
    *setting = (pg_setting){keyword, arena_strdup(&url->memory, value)};
}

/* What follows the scheme, or NULL. */
static const char *after_scheme(const char *text) {
    static const char *const schemes[] = {"jdbc:postgresql:", "jdbc:opengauss:", "jdbc:gaussdb:", "jdbc:gbase8c:"};
    for (size_t i = 0; i < WEIR_COUNT(schemes); i++)
        if (strncasecmp(text, schemes[i], strlen(schemes[i])) == 0) return text + strlen(schemes[i]);
    return NULL;
}

bool pg_url_has_scheme(const char *text) {
    return after_scheme(text) != NULL;
}

static weir_status malformed(weir_error *err, const char *problem) {
    weir_status status = weir_fail(err, WEIR_INVALID, "the URL %s", problem);
    weir_hint(err, "Write jdbc:postgresql://host:port/database?name=value&name=value, with special characters "
                   "percent-encoded, and give the account in 'username' and 'password'.");
    return status;
}

static weir_status percent_decode(char *text, weir_error *err) {
    char *to = text;
    for (const char *from = text; *from; from++, to++) {
        if (*from != '%') {
            *to = *from == '+' ? ' ' : *from;
            continue;
        }
        bool is_hex = isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *to = is_hex ? (char)strtol((char[]){from[1], from[2], 0}, NULL, 16) : 0;
        if (!*to) return malformed(err, "has a '%' that encodes no character");
        from += 2;
    }
    *to = 0;
    return WEIR_OK;
}

/* The entry of "a|b|c" that is word in any letter case, or an empty view. */
static weir_bytes find_word(const char *list, const char *word) {
    while (*list) {
        size_t length = strcspn(list, "|");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return (weir_bytes){(const uint8_t *)list, length};
        list += length + (list[length] == '|');
    }
    return (weir_bytes){0};
}

static weir_status read_host(pg_url *url, char *text, weir_error *err) {
    bool bracketed = *text == '[';
    char *name = text + bracketed;
    /* This also keeps out socket paths, on which libpq would pass over a demand for TLS. */
    char *end = name + strspn(name, bracketed ? LETTERS_AND_DIGITS ":.%" : LETTERS_AND_DIGITS ".-_");
    const char *rest = end + (bracketed && *end == ']');
    if ((bracketed && *end != ']') || (*rest && *rest != ':')) return malformed(err, "has a malformed host name");
    const char *port = *rest ? rest + 1 : DEFAULT_PORT;
    int64_t number = 0;
    if (!weir_parse_int(port, &number) || number < 1 || number > UINT16_MAX)
        return malformed(err, "has a port that is not a number from 1 to 65535");
    *end = 0;
    *ARENA_PUSH(&url->memory, url->hosts, url->host_count) = (pg_host){*name ? name : "localhost", port};
    return WEIR_OK;
}

/* Reads //host:port,host:port/database, or a database alone. */
static weir_status read_location(pg_url *url, char *text, weir_error *err) {
    if (strchr(text, '@')) return malformed(err, "has an account before its host");
    if (strchr(text, '=')) return malformed(err, "has a parameter before its '?'");
    char *hosts = arena_strdup(&url->memory, ""), *database = text + (*text == '/');
    if (strncmp(text, "//", 2) == 0) {
        database = text + 2;
        hosts = strsep(&database, "/");
    }
    while (hosts) WEIR_TRY(read_host(url, strsep(&hosts, ","), err));
    if (!database || !*database) return WEIR_OK;
    WEIR_TRY(percent_decode(database, err));
    pg_url_set(url, "dbname", database);
    return WEIR_OK;
}

static weir_status read_timeout(const char *name, const char *value, int *out_ms, weir_error *err) {
    int64_t seconds = 0;
    if (!weir_parse_int(value, &seconds) || seconds < 0)
        return weir_fail(err, WEIR_INVALID, "URL parameter '%s' must be a whole number of seconds", name);
    *out_ms = (int)WEIR_MIN(seconds, MAX_TIMEOUT_SECONDS) * 1000;
    return WEIR_OK;
}

static weir_status use_parameter(url_reader *r, const parameter *p, const char *value, weir_error *err) {
    switch (p->use) {
    case PASSED_ON: pg_url_set(r->url, p->keyword, value); break;
    case SCHEMA: r->url->search_path = *value ? value : NULL; break;
    case CONNECT_TIMEOUT: return read_timeout(p->name, value, &r->url->connect_timeout_ms, err);
    case SOCKET_TIMEOUT: return read_timeout(p->name, value, &r->url->socket_timeout_ms, err);
    case SERVER_TYPE: r->url->wants_standby = find_word("secondary|slave", value).size > 0; break;
    case TLS_VERIFIED:
    case TLS_REQUIRED:
        if (strcmp(value, "true") != 0) break;
        r->tls_demanded = true;
        r->tls_verified |= p->use == TLS_VERIFIED;
        break;
    case TLS_FACTORY: r->verification_waived = strstr(value, "NonValidating") != NULL; break;
    }
    return WEIR_OK;
}

static weir_status unknown_parameter(const url_reader *r, const char *name, weir_error *err) {
    if (r->after_password || name[strspn(name, LETTERS_AND_DIGITS "._-")])
        return malformed(err, "has a parameter that is not supported");
    suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < WEIR_COUNT(parameters); i++) suggest_offer(&nearest, parameters[i].name);
    weir_status status = weir_fail(err, WEIR_INVALID, "URL parameter '%s' is not supported", name);
    if (nearest.best)
        weir_hint(err, "Did you mean '%s'?", nearest.best);
    else
        weir_hint(err, "Remove it. docs/jdbc.md lists the parameters.");
    return status;
}

static weir_status read_parameter(url_reader *r, char *text, weir_error *err) {
    const char *name = strsep(&text, "=");
    bool is_password = strcasestr(name, "password") != NULL;
    if (text && !is_password && strcasestr(text, "password=")) return malformed(err, "lacks a '&' before a password");
    if (!*name || find_word(meaningless, name).size) return WEIR_OK;
    const parameter *p = parameters;
    while (p < parameters + WEIR_COUNT(parameters) && strcasecmp(p->name, name) != 0) p++;
    if (p == parameters + WEIR_COUNT(parameters)) return unknown_parameter(r, name, err);
    r->after_password |= is_password;

    if (text) WEIR_TRY(percent_decode(text, err));
    const char *value = text ? text : "";
    if (p->use == TLS_VERIFIED && !*value) value = "true";
    if (!p->choices) return use_parameter(r, p, value, err);
    weir_bytes choice = find_word(p->choices, value);
    if (!choice.size) return weir_fail(err, WEIR_INVALID, "URL parameter '%s' must be one of %s", p->name, p->choices);
    return use_parameter(r, p, arena_copy(&r->url->memory, choice.data, choice.size), err);
}

static weir_status settle_tls(const url_reader *r, weir_error *err) {
    if (!r->tls_demanded) return WEIR_OK;
    const char *mode = pg_url_get(r->url, "sslmode");
    if (!mode) pg_url_set(r->url, "sslmode", r->tls_verified && !r->verification_waived ? "verify-full" : "require");
    if (!mode || !find_word("disable|allow|prefer", mode).size) return WEIR_OK;
    weir_status status = weir_fail(err, WEIR_INVALID, "the URL demands TLS, but sslmode=%s allows plain text", mode);
    weir_hint(err, "Use sslmode=require or sslmode=verify-full, or drop the demand.");
    return status;
}

weir_status pg_url_parse(const char *text, pg_url *out, weir_error *err) {
    *out = (pg_url){.connect_timeout_ms = -1};
    const char *body = after_scheme(text);
    if (!body) return malformed(err, "does not name PostgreSQL or a relative of it");
    char *rest = arena_strdup(&out->memory, body);
    WEIR_TRY(read_location(out, strsep(&rest, "?"), err));
    url_reader reader = {.url = out};
    while (rest) WEIR_TRY(read_parameter(&reader, strsep(&rest, "&"), err));
    return settle_tls(&reader, err);
}
