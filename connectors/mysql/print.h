/* Values as the server prints them. */
#ifndef CONNECTORS_MYSQL_PRINT_H
#define CONNECTORS_MYSQL_PRINT_H

#include "connectors/mysql/value.h"

/* The shortest digits that read back: 0.1, 100000000000000, 1e15, 1.5e-16. */
void mysql_print_double(weir_buffer *out, double value);
/* As mysql_value_format, but with ZEROFILL, a FLOAT's six digits, and the decimals of FLOAT(M, D). */
void mysql_print_value(weir_buffer *out, const mysql_column *column, const mysql_value *value, const weir_zone *zone);

#endif
