/* The parts of the mysql-cdc source that the engine calls. */
#ifndef CONNECTORS_MYSQL_CDC_SOURCE_H
#define CONNECTORS_MYSQL_CDC_SOURCE_H

#include "weir/source.h"

extern const weir_enumerator cdc_enumerator;
extern const weir_reader cdc_reader;

weir_status cdc_check(const weir_context *context, weir_error *err);

#endif
