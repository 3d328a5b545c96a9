/* The characters of a script, which may not be valid UTF-8. */
#ifndef SQL_CHARACTERS_H
#define SQL_CHARACTERS_H

#include "weir/memory.h"

#define CHARACTER_END (-1)
#define CHARACTER_INVALID (-2) /* one byte that is not UTF-8, or a NUL */

/* Returns the character at offset, and sets its size in bytes. */
int32_t character_at(weir_bytes text, size_t offset, size_t *size);
/* Spaces of every width, line ends and byte-order marks. */
bool character_is_space(int32_t character);
bool character_starts_name(int32_t character);
bool character_continues_name(int32_t character);
/* Says that the character at offset cannot stand there, by its name, and what was probably meant. */
weir_status character_reject(weir_bytes text, size_t offset, weir_sql_pos pos, weir_error *err);

#endif
