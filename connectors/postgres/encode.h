/* Values in the server's text forms. Unlike the binary forms, these cannot be misread when a column's type is not the
 * one expected, as after an ALTER TABLE or in one of openGauss's modes.
 *
 * The values must have passed conversion_refusal. */
#ifndef CONNECTORS_POSTGRES_ENCODE_H
#define CONNECTORS_POSTGRES_ENCODE_H

#include "connectors/shared/conversion.h"

/* One line for COPY. There is a conversion for each of the batch's columns. */
void pg_encode_line(weir_buffer *out, const write_conversion *conversions, const weir_batch *batch, uint32_t row);
/* An array of the listed values, or of the first if rows is NULL: {"1","2",NULL}. */
void pg_encode_array(weir_buffer *out, const write_conversion *conversion, const weir_column *column,
                     const uint32_t *rows, uint32_t count);

#endif
