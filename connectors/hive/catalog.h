/* What the connector needs of the catalog `hive`. */
#ifndef CONNECTORS_HIVE_CATALOG_H
#define CONNECTORS_HIVE_CATALOG_H

#include "weir/catalog.h"

/* From the files that a catalog's options name. Free conf with options_free, whether or not this succeeds. */
weir_status hive_catalog_conf(const weir_options *given, weir_options *conf, weir_error *err);

#endif
