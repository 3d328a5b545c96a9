/* The driver for servers that speak PostgreSQL's protocol. All SQL in this folder is valid on openGauss too. */
#ifndef CONNECTORS_JDBC_LIBPQ_DRIVER_H
#define CONNECTORS_JDBC_LIBPQ_DRIVER_H

#include "connectors/jdbc/dialect.h"

extern const jdbc_driver libpq_driver;

#endif
