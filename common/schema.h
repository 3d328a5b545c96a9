/* Copies of types and schemas that borrow nothing. */
#ifndef COMMON_SCHEMA_H
#define COMMON_SCHEMA_H

#include "common/arena.h"
#include "weir/types.h"

weir_schema schema_copy(arena *memory, weir_schema schema);

#endif
