/* The forms in which the log holds single values, in rows and within JSON. */
#ifndef CONNECTORS_MYSQL_CDC_STORED_H
#define CONNECTORS_MYSQL_CDC_STORED_H

#include "connectors/mysql/value.h"

enum { STORED_MAX_DECIMAL_DIGITS = 65 };

/* DECIMAL stores each nine digits in four bytes, and the rest in as few as hold them. 0 if there is no such type. */
uint32_t stored_decimal_size(uint32_t digits, uint32_t fraction);
/* `stored` has that size. The text is a view of room. */
weir_bytes stored_decimal(weir_bytes stored, uint32_t digits, uint32_t fraction, weir_buffer *room);
/* For the kinds that an integer holds. */
int64_t stored_integer(weir_bytes stored, const mysql_column *column);
/* Appends MariaDB's text for a UUID of 16 bytes, an INET4 of 4, or an INET6 of 16. */
void stored_address(weir_buffer *out, mysql_form form, const uint8_t *bytes);

#endif
