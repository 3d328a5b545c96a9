#include "cli/commands.h"
#include "common/registry.h"
#include "connectors/builtin.h"

void connectors_register_builtin(void) {
    registry_add(&blackhole_connector);
    registry_add(&datagen_connector);
    registry_add(&gbase8c_connector);
    registry_add(&jdbc_connector);
    registry_add(&mysql_cdc_connector);
    registry_add(&print_connector);
}
