#include "connectors/kafka/tls.h"

#include <errno.h>
#include <sys/mman.h>

#include "common/file.h"
#include "connectors/kafka/stores.h"

#define MAX_STORE_BYTES ((size_t)16 << 20)

typedef struct {
    const char *noun, *location, *password, *inline_certificates, *inline_key;
} store_names;

static const store_names trust_store = {"trust store", "ssl.truststore.location", "ssl.truststore.password",
                                        "ssl.truststore.certificates", NULL};
static const store_names key_store = {"key store", "ssl.keystore.location", "ssl.keystore.password",
                                      "ssl.keystore.certificate.chain", "ssl.keystore.key"};

/* Leaves the buffers empty if the properties give no such store. */
static weir_status load(const weir_options *options, const store_names *names, weir_buffer *certificates,
                        weir_buffer *key, weir_error *err) {
    const char *path = kafka_property(options, names->location);
    const char *texts[] = {kafka_property(options, names->inline_certificates),
                           names->inline_key ? kafka_property(options, names->inline_key) : NULL};
    if (!path && !texts[0] && !texts[1]) return WEIR_OK;
    weir_buffer contents = {0};
    weir_status status = path ? file_read(path, MAX_STORE_BYTES, &contents, err) : WEIR_OK;
    if (status != WEIR_OK) {
        weir_buffer_free(&contents);
        weir_hint(err, "The %s must be at that path on the JobManager and on each TaskManager.", names->noun);
        return WEIR_INVALID;
    }
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        if (texts[i] && !path) kafka_pem_reflow(texts[i], &contents);
    kafka_store store = {weir_buffer_view(&contents), kafka_property(options, names->password),
                         kafka_property(options, "ssl.key.password"), names->inline_key != NULL};
    const char *fault = path && (texts[0] || texts[1])    ? "the properties also give its contents"
                        : contents.size > MAX_STORE_BYTES ? "it is longer than 16 MiB"
                                                          : kafka_store_to_pem(&store, certificates, key);
    weir_buffer_free(&contents);
    if (!fault) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "cannot use the %s %s: %s", names->noun, path ? path : "in the properties",
                   fault);
    weir_hint(err, "Check the table's 'properties.ssl.*' options. `keytool -list` shows what a store holds.");
    return WEIR_INVALID;
}

/* Given as text, librdkafka 2.0 would keep only the first certificate of a chain. So it gets a file in memory. */
static weir_status set_chain(rd_kafka_conf_t *conf, weir_bytes chain, int *fd, weir_error *err) {
    *fd = memfd_create("certificates", MFD_CLOEXEC);
    if (*fd < 0 || !file_write_all(*fd, chain))
        return weir_fail(err, WEIR_UNAVAILABLE, "could not hold the key store's certificates: %s", strerror(errno));
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", *fd);
    kafka_set(conf, "ssl.certificate.location", path);
    return WEIR_OK;
}

weir_status kafka_tls_apply(const weir_options *options, rd_kafka_conf_t *conf, int *chain_fd, weir_error *err) {
    if (!kafka_property_is(options, "security.protocol", "SSL") &&
        !kafka_property_is(options, "security.protocol", "SASL_SSL"))
        return WEIR_OK;
    weir_buffer trusted = {0}, chain = {0}, key = {0};
    weir_status status = load(options, &trust_store, &trusted, &key, err);
    if (status == WEIR_OK) status = load(options, &key_store, &chain, &key, err);
    if (status == WEIR_OK && trusted.size) kafka_set(conf, "ssl.ca.pem", weir_buffer_text(&trusted));
    if (status == WEIR_OK && key.size) {
        kafka_set(conf, "ssl.key.pem", weir_buffer_text(&key));
        status = set_chain(conf, weir_buffer_view(&chain), chain_fd, err);
    }
    weir_buffer_free(&trusted);
    weir_buffer_free(&chain);
    weir_buffer_free(&key);
    return status;
}
