/* The text of a type, as Hive spells it and as Flink's catalogs do. Each gives NULL for one that the other lacks. */
#ifndef CONNECTORS_HIVE_TYPES_H
#define CONNECTORS_HIVE_TYPES_H

#include "common/arena.h"

const char *hive_type_to_flink(arena *memory, const char *text);
/* Hive has no NOT NULL in a type, and one precision of TIMESTAMP. */
const char *hive_type_from_flink(arena *memory, const char *text);
/* Letters, digits and underscores, as Hive wants a name. */
bool hive_is_plain_name(const char *name);

#endif
