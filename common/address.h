/* HOST:PORT as users type it. An IPv6 address stands in brackets. */
#ifndef COMMON_ADDRESS_H
#define COMMON_ADDRESS_H

#include "weir/memory.h"

typedef struct {
    char host[256]; /* without brackets */
    uint16_t port;
} address;

typedef struct {
    char text[272];
} address_text;

weir_status address_parse(const char *text, address *out, weir_error *err);
/* A comma-separated list. The caller frees *out. */
weir_status address_parse_list(const char *text, address **out, uint32_t *count, weir_error *err);
address_text address_format(const address *a);
/* Replaces a name by its numeric address. It may block, so call it at start-up. */
weir_status address_resolve(address *a, weir_error *err);
/* These three take a resolved address. */
bool address_is_ipv6(const address *a);
bool address_is_loopback(const address *a);
bool address_is_wildcard(const address *a);

#endif
