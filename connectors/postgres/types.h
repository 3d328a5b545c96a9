/* The server's own types. */
#ifndef CONNECTORS_POSTGRES_TYPES_H
#define CONNECTORS_POSTGRES_TYPES_H

#include "connectors/shared/conversion.h"

/* From the name of a built-in type and a column's type modifier. */
stored_type pg_type_of(const char *name, int32_t modifier);

#endif
