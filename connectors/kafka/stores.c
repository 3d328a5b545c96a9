#include "connectors/kafka/stores.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/sha.h>
#include <utf8proc.h>

#include "common/base64.h"

#define DASHES "-----"
#define JKS_MAGIC "\xfe\xed\xfe\xed"
#define DAMAGED "it is damaged"
#define WRONG_PASSWORD "its password is wrong, or it is damaged"

enum { PEM_LINE = 64, JKS_KEY = 1, JKS_CERTIFICATE = 2 };

void kafka_pem_reflow(const char *text, weir_buffer *out) {
    size_t column = 0;
    while (*text) {
        const char *end = strncmp(text, DASHES, strlen(DASHES)) == 0 ? strstr(text + strlen(DASHES), DASHES) : NULL;
        if (end) {
            end += strlen(DASHES);
            weir_buffer_printf(out, "%s%.*s\n", column ? "\n" : "", (int)(end - text), text);
            column = 0;
            text = end;
            continue;
        }
        uint8_t c = (uint8_t)*text++;
        if (isspace(c)) continue;
        weir_buffer_append_byte(out, c);
        column = (column + 1) % PEM_LINE;
        if (!column) weir_buffer_append_byte(out, '\n');
    }
}

static void add_pem(weir_buffer *out, const char *label, weir_bytes der) {
    weir_buffer text = {0};
    weir_buffer_printf(&text, DASHES "BEGIN %s" DASHES, label);
    base64_encode(&text, der);
    weir_buffer_printf(&text, DASHES "END %s" DASHES, label);
    kafka_pem_reflow(weir_buffer_text(&text), out);
    weir_buffer_free(&text);
}

static void add_certificate(weir_buffer *out, const X509 *certificate) {
    uint8_t *der = NULL;
    int size = certificate ? i2d_X509(certificate, &der) : 0;
    if (size > 0) add_pem(out, "CERTIFICATE", (weir_bytes){der, (size_t)size});
    OPENSSL_free(der);
}

static void add_key(weir_buffer *out, const EVP_PKEY *key) {
    PKCS8_PRIV_KEY_INFO *info = key ? EVP_PKEY2PKCS8(key) : NULL;
    uint8_t *der = NULL;
    int size = info ? i2d_PKCS8_PRIV_KEY_INFO(info, &der) : 0;
    if (size > 0) add_pem(out, "PRIVATE KEY", (weir_bytes){der, (size_t)size});
    OPENSSL_free(der);
    PKCS8_PRIV_KEY_INFO_free(info);
}

static const char *read_pem(const kafka_store *store, weir_buffer *certificates, weir_buffer *key) {
    BIO *in = BIO_new_mem_buf(store->contents.data, (int)store->contents.size);
    for (X509 *certificate; (certificate = PEM_read_bio_X509(in, NULL, NULL, "")); X509_free(certificate))
        add_certificate(certificates, certificate);
    BIO_reset(in);
    /* Without a password, OpenSSL would ask the terminal for one. */
    void *password = (void *)(store->key_password ? store->key_password : "");
    EVP_PKEY *found = store->wants_key ? PEM_read_bio_PrivateKey(in, NULL, NULL, password) : NULL;
    add_key(key, found);
    EVP_PKEY_free(found);
    BIO_free(in);
    return store->wants_key && !key->size ? "it has no private key, or the key's password is wrong" : NULL;
}

static const char *read_pkcs12(const kafka_store *store, weir_buffer *certificates, weir_buffer *key) {
    const uint8_t *at = store->contents.data;
    PKCS12 *bundle = d2i_PKCS12(NULL, &at, (long)store->contents.size);
    if (!bundle) return "it is neither JKS, PKCS#12 nor PEM";
    EVP_PKEY *found = NULL;
    X509 *own = NULL;
    STACK_OF(X509) *others = NULL;
    const char *fault = NULL;
    if (!PKCS12_parse(bundle, store->password, &found, &own, &others))
        fault = ERR_GET_REASON(ERR_peek_last_error()) == PKCS12_R_MAC_VERIFY_FAILURE
                    ? WRONG_PASSWORD
                    : "it cannot be decrypted: its cipher may be one that OpenSSL has retired, such as RC2";
    add_certificate(certificates, own);
    for (int i = 0; i < sk_X509_num(others); i++) add_certificate(certificates, sk_X509_value(others, i));
    if (store->wants_key) add_key(key, found);
    sk_X509_pop_free(others, X509_free);
    X509_free(own);
    EVP_PKEY_free(found);
    PKCS12_free(bundle);
    return fault;
}

typedef struct {
    weir_bytes rest;
    bool failed;
} jks_input;

static weir_bytes take(jks_input *in, size_t size) {
    in->failed |= size > in->rest.size;
    weir_bytes taken = {in->rest.data, in->failed ? 0 : size};
    in->rest = (weir_bytes){in->rest.data + taken.size, in->rest.size - taken.size};
    return taken;
}

static uint32_t take_number(jks_input *in, size_t width) {
    weir_bytes bytes = take(in, width);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.size; i++) number = number << 8 | bytes.data[i];
    return number;
}

static void add_utf16(weir_buffer *out, int32_t unit) {
    weir_buffer_append(out, (uint8_t[]){(uint8_t)(unit >> 8), (uint8_t)unit}, 2);
}

/* All of JKS's cryptography is SHA-1 over the password, in UTF-16, and something more. */
static void digest(const char *password, const char *salt, weir_bytes data, uint8_t *out) {
    weir_buffer all = {0};
    int32_t c;
    for (ssize_t size; *password && (size = utf8proc_iterate((const uint8_t *)password, -1, &c)) > 0;
         password += size) {
        if (c > 0xffff) add_utf16(&all, 0xd800 + ((c - 0x10000) >> 10));
        add_utf16(&all, c > 0xffff ? 0xdc00 + (c & 0x3ff) : c);
    }
    weir_buffer_append_text(&all, salt);
    weir_buffer_append(&all, data.data, data.size);
    SHA1(all.data, all.size, out);
    weir_buffer_free(&all);
}

/* A seed, the key under a stream of digests, and a digest of the key. */
static const char *unseal_key(weir_bytes sealed, const char *password, weir_buffer *key) {
    enum { SIZE = SHA_DIGEST_LENGTH };
    if (sealed.size <= 2 * (size_t)SIZE) return DAMAGED;
    weir_buffer plain = {0};
    uint8_t stream[SIZE];
    memcpy(stream, sealed.data, SIZE);
    for (size_t i = 0; i < sealed.size - 2 * (size_t)SIZE; i++) {
        if (i % SIZE == 0) digest(password, "", (weir_bytes){stream, SIZE}, stream);
        weir_buffer_append_byte(&plain, sealed.data[SIZE + i] ^ stream[i % SIZE]);
    }
    digest(password, "", weir_buffer_view(&plain), stream);
    bool good = memcmp(stream, sealed.data + sealed.size - SIZE, SIZE) == 0;
    if (good) add_pem(key, "PRIVATE KEY", weir_buffer_view(&plain));
    weir_buffer_free(&plain);
    return good ? NULL : "the password of its key is wrong";
}

static const char *read_jks_key(const kafka_store *store, weir_bytes der, weir_buffer *key) {
    X509_SIG *envelope = d2i_X509_SIG(NULL, &der.data, (long)der.size);
    if (!envelope) return DAMAGED;
    const ASN1_OCTET_STRING *sealed;
    X509_SIG_get0(envelope, NULL, &sealed);
    const char *password = store->key_password ? store->key_password : store->password ? store->password : "";
    const char *fault = unseal_key((weir_bytes){sealed->data, (size_t)sealed->length}, password, key);
    X509_SIG_free(envelope);
    return fault;
}

static const char *read_jks(const kafka_store *store, weir_buffer *certificates, weir_buffer *key) {
    if (store->contents.size < SHA_DIGEST_LENGTH) return DAMAGED;
    jks_input in = {.rest = {store->contents.data, store->contents.size - SHA_DIGEST_LENGTH}};
    /* As in Java, certificates can be read without the password. */
    if (store->password) {
        uint8_t sum[SHA_DIGEST_LENGTH];
        digest(store->password, "Mighty Aphrodite", in.rest, sum);
        if (memcmp(sum, in.rest.data + in.rest.size, sizeof sum) != 0) return WRONG_PASSWORD;
    }
    take(&in, strlen(JKS_MAGIC));
    bool names_types = take_number(&in, 4) == 2;
    for (uint32_t entries = take_number(&in, 4); entries && !in.failed; entries--) {
        uint32_t tag = take_number(&in, 4), chain = 1;
        if (tag != JKS_KEY && tag != JKS_CERTIFICATE) return DAMAGED;
        take(&in, take_number(&in, 2) + sizeof(int64_t)); /* its alias and date */
        bool is_chosen = store->wants_key && tag == JKS_KEY && !key->size;
        if (tag == JKS_KEY) {
            weir_bytes sealed = take(&in, take_number(&in, 4));
            const char *fault = is_chosen ? read_jks_key(store, sealed, key) : NULL;
            if (fault) return fault;
            chain = take_number(&in, 4);
        }
        for (uint32_t i = 0; i < chain && !in.failed; i++) {
            if (names_types) take(&in, take_number(&in, 2));
            weir_bytes der = take(&in, take_number(&in, 4));
            /* Of a key's chain, Java trusts the first alone. */
            if (is_chosen || (!store->wants_key && i == 0)) add_pem(certificates, "CERTIFICATE", der);
        }
    }
    return in.failed ? DAMAGED : NULL;
}

const char *kafka_store_to_pem(const kafka_store *store, weir_buffer *certificates, weir_buffer *key) {
    weir_bytes all = store->contents;
    if (all.size < strlen(JKS_MAGIC)) return "it is empty";
    const char *fault = memcmp(all.data, JKS_MAGIC, strlen(JKS_MAGIC)) == 0 ? read_jks(store, certificates, key)
                        : memmem(all.data, all.size, DASHES "BEGIN", strlen(DASHES "BEGIN"))
                            ? read_pem(store, certificates, key)
                            : read_pkcs12(store, certificates, key);
    ERR_clear_error();
    if (fault) return fault;
    return store->wants_key && !key->size ? "it has no private key"
           : !certificates->size          ? "it has no certificate"
                                          : NULL;
}
