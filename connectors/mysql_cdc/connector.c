#include "connectors/builtin.h"

#include "connectors/mysql_cdc/output.h"
#include "connectors/mysql_cdc/source.h"

static weir_status plan(const weir_context *context, weir_source_traits *traits, weir_error *err) {
    cdc_config config;
    WEIR_TRY(cdc_config_read(context, true, &config, err));
    /* Updating even without the log, since a snapshot that is resumed emits repairs. */
    *traits = (weir_source_traits){.bounded = !config.follows_log, .updating = !config.appends_only, .projects = true};
    return WEIR_OK;
}

static const weir_source source = {
    .plan = plan, .check = cdc_check, .enumerator = &cdc_enumerator, .reader = &cdc_reader, .metadata = cdc_metadata};

const weir_connector mysql_cdc_connector = {
    .abi_version = WEIR_ABI_VERSION,
    .name = "mysql-cdc",
    .doc = "Reads MySQL or MariaDB tables without locking them, and then follows their changes in the binlog.",
    .options = cdc_options,
    .source = &source,
    .guarantees = "Every committed change arrives, in order for each key. After a crash the changes since the last "
                  "checkpoint come again, so a sink that writes by key ends up equal to the table.",
    .nested = true,
};
