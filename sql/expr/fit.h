/* Cuts and pads a text or binary value to its type's length, for casts and for the sink's length enforcer. */
#ifndef SQL_EXPR_FIT_H
#define SQL_EXPR_FIT_H

#include "weir/column.h"

typedef struct {
    weir_bytes kept;
    size_t padding;
    uint8_t filler;
} fitted;

fitted fit_to_type(weir_bytes value, weir_type type);
void fit_append(weir_column *column, fitted value);

#endif
