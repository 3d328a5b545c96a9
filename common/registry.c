#include "common/registry.h"

static const weir_connector **connectors;
static const weir_catalog **catalogs;
static uint32_t connector_count, catalog_count;

void registry_add(const weir_connector *connector) {
    *WEIR_PUSH(connectors, connector_count) = connector;
}

const weir_connector *registry_find(const char *name) {
    for (uint32_t i = 0; i < connector_count; i++)
        if (strcmp(connectors[i]->name, name) == 0) return connectors[i];
    return NULL;
}

const weir_connector *registry_at(uint32_t index) {
    return index < connector_count ? connectors[index] : NULL;
}

void registry_add_catalog(const weir_catalog *type) {
    *WEIR_PUSH(catalogs, catalog_count) = type;
}

const weir_catalog *registry_find_catalog(const char *type) {
    for (uint32_t i = 0; i < catalog_count; i++)
        if (strcmp(catalogs[i]->type, type) == 0) return catalogs[i];
    return NULL;
}

const weir_catalog *registry_catalog_at(uint32_t index) {
    return index < catalog_count ? catalogs[index] : NULL;
}
