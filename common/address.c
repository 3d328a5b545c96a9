#include "common/address.h"

#include <netdb.h>
#include <stdio.h>

#include "weir/options.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

weir_status address_parse(const char *text, address *out, weir_error *err) {
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t length = strspn(host, bracketed ? NAME_CHARACTERS ":%" : NAME_CHARACTERS);
    const char *separator = bracketed ? "]:" : ":";
    int64_t port;
    if (!length || length >= sizeof out->host || strncmp(host + length, separator, strlen(separator)) != 0 ||
        !weir_parse_int(host + length + strlen(separator), &port) || port < 0 || port > UINT16_MAX) {
        weir_error_set(err, (weir_sql_pos){0}, "'%.300s' is not an address", text);
        weir_hint(err, "Write HOST:PORT, such as 127.0.0.1:6123.");
        return WEIR_INVALID;
    }
    *out = (address){.port = (uint16_t)port};
    memcpy(out->host, host, length);
    return WEIR_OK;
}

weir_status address_parse_list(const char *text, address **out, uint32_t *count, weir_error *err) {
    *out = NULL;
    *count = 0;
    char *copy = weir_strdup(text), *rest = copy;
    weir_status status = WEIR_OK;
    for (char *one; status == WEIR_OK && (one = strsep(&rest, ","));)
        status = address_parse(one + strspn(one, " "), WEIR_PUSH(*out, *count), err);
    free(copy);
    return status;
}

address_text address_format(const address *a) {
    address_text out;
    snprintf(out.text, sizeof out.text, address_is_ipv6(a) ? "[%s]:%u" : "%s:%u", a->host, a->port);
    return out;
}

weir_status address_resolve(address *a, weir_error *err) {
    /* Peers reach a name over IPv4, so that is where to listen. */
    struct addrinfo wanted = {.ai_family = address_is_ipv6(a) ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM}, *found;
    int failure = getaddrinfo(a->host, NULL, &wanted, &found);
    if (failure) {
        weir_error_set(err, (weir_sql_pos){0}, "could not resolve '%s': %s", a->host, gai_strerror(failure));
        weir_hint(err, "Give a name or an address of this host.");
        return WEIR_UNAVAILABLE;
    }
    getnameinfo(found->ai_addr, found->ai_addrlen, a->host, sizeof a->host, NULL, 0, NI_NUMERICHOST);
    freeaddrinfo(found);
    return WEIR_OK;
}

bool address_is_ipv6(const address *a) {
    return strchr(a->host, ':') != NULL;
}

bool address_is_loopback(const address *a) {
    return strncmp(a->host, "127.", 4) == 0 || strcmp(a->host, "::1") == 0;
}

bool address_is_wildcard(const address *a) {
    return strcmp(a->host, "0.0.0.0") == 0 || strcmp(a->host, "::") == 0;
}
