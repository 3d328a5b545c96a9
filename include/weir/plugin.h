/* A plugin is a shared object that defines weir_plugin_contents. It links to no library of Weir's: the program that
 * loads it provides every function in these headers. */
#ifndef WEIR_PLUGIN_H
#define WEIR_PLUGIN_H

#include "weir/catalog.h"
#include "weir/connector.h"
#include "weir/jdbc.h"

typedef struct {
    uint32_t abi_version; /* WEIR_ABI_VERSION */
    /* Each is NULL, or a list that ends with NULL. */
    const weir_connector *const *connectors;
    const weir_jdbc_dialect *const *dialects;
    const weir_catalog *const *catalogs; /* from version 2 */
} weir_plugin;

extern __attribute__((visibility("default"))) const weir_plugin weir_plugin_contents;

#endif
