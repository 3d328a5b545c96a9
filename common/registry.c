#include "common/registry.h"

static const weir_connector **connectors;
static uint32_t connector_count;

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
