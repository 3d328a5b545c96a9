/* Makes a column's values. But for times, each depends only on the seed and its row's number, so that rows that are
 * made again after a recovery are the same rows. */
#ifndef CONNECTORS_DATAGEN_VALUES_H
#define CONNECTORS_DATAGEN_VALUES_H

#include "connectors/datagen/fields.h"
#include "connectors/datagen/splits.h"

typedef struct {
    datagen_split split;
    uint32_t count; /* of the split's first rows */
    int64_t now_ms; /* since 1970 */
    const weir_zone *zone;
} datagen_rows;

void datagen_append_values(weir_column *column, const datagen_field *field, uint64_t seed, const datagen_rows *rows);

#endif
