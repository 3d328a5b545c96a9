#include "connectors/mysql/endpoint.h"

#include <strings.h>

static const struct {
    const char *name, *value;
    mysql_tls_mode mode;
} tls_settings[] = {
    {"useSSL", "false", MYSQL_TLS_OFF},
    {"useSSL", "true", MYSQL_TLS_REQUIRED},
    {"requireSSL", "false", MYSQL_TLS_OFF},
    {"requireSSL", "true", MYSQL_TLS_REQUIRED},
    {"verifyServerCertificate", "false", MYSQL_TLS_OFF},
    {"verifyServerCertificate", "true", MYSQL_TLS_VERIFIED},
    {"sslMode", "DISABLED", MYSQL_TLS_OFF},
    {"sslMode", "PREFERRED", MYSQL_TLS_PREFERRED},
    {"sslMode", "REQUIRED", MYSQL_TLS_REQUIRED},
    {"sslMode", "VERIFY_CA", MYSQL_TLS_VERIFIED},
    {"sslMode", "VERIFY_IDENTITY", MYSQL_TLS_VERIFIED},
};

/* These steer how a Java driver converts values or saves round trips. */
static const char *const needless[] = {
    "allowMultiQueries", "allowPublicKeyRetrieval", "autoReconnect", "characterEncoding",    "rewriteBatchedStatements",
    "tinyInt1isBit",     "useCursorFetch",          "useUnicode",    "zeroDateTimeBehavior",
};

static bool concerns_tls(const char *name) {
    return strcasestr(name, "ssl") || strcasestr(name, "tls") || strcasestr(name, "certificate") ||
           strcasestr(name, "keystore") || strcasestr(name, "truststore");
}

static weir_status set_tls(mysql_endpoint *endpoint, const char *name, const weir_property *property, weir_error *err) {
    if (strcasecmp(name, "serverSslCert") == 0) {
        endpoint->ca_file = property->value;
        endpoint->tls = MYSQL_TLS_VERIFIED;
        return WEIR_OK;
    }
    for (size_t i = 0; i < WEIR_COUNT(tls_settings); i++) {
        if (strcasecmp(name, tls_settings[i].name) || strcasecmp(property->value, tls_settings[i].value)) continue;
        endpoint->tls = WEIR_MAX(endpoint->tls, tls_settings[i].mode);
        return WEIR_OK;
    }
    /* The value stays out of the message: it may be a key store's password. */
    weir_error_set(err, property->key_pos, "cannot honour the TLS setting '%s' as it is given", property->key);
    weir_hint(err, "Set sslMode to DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY, and serverSslCert to "
                   "a PEM file with the authority to trust. Java key stores cannot be read.");
    return WEIR_INVALID;
}

weir_status mysql_endpoint_set(mysql_endpoint *endpoint, const char *name, const weir_property *property,
                               bool *understood, weir_error *err) {
    *understood = concerns_tls(name);
    if (*understood) return set_tls(endpoint, name, property, err);
    for (size_t i = 0; i < WEIR_COUNT(needless); i++) *understood |= strcasecmp(name, needless[i]) == 0;
    return WEIR_OK;
}
