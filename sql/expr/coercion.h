/* Flink's rules for types: which convert to which, and what two of them have in common. All ignore NOT NULL. */
#ifndef SQL_EXPR_COERCION_H
#define SQL_EXPR_COERCION_H

#include "common/arena.h"
#include "weir/types.h"

#define TYPE_MAX_FRACTION_DIGITS 9
#define TYPE_OF(type_id) ((weir_type){.id = (type_id)})
#define TYPE_MAX_PARTS 10000 /* of a nested type, counted through all its levels */
#define TYPE_BYTES ((weir_type){.id = WEIR_VARBINARY, .precision = WEIR_MAX_LENGTH})
#define TYPE_STRING ((weir_type){.id = WEIR_VARCHAR, .precision = WEIR_MAX_LENGTH})

static inline bool type_is_temporal(weir_type type) {
    return type.id == WEIR_DATE || type.id == WEIR_TIME || weir_type_is_timestamp(type);
}

static inline bool type_is_padded(weir_type type) {
    return type.id == WEIR_CHAR || type.id == WEIR_BINARY;
}

/* Whether expressions can work with it: with precision and scale in range, and not too large. */
bool type_is_sound(weir_type type);
weir_type type_array_of(arena *memory, weir_type element);
weir_type type_map_of(arena *memory, weir_type key, weir_type value);
/* Whether a bare NULL is in it, at any depth. */
bool type_is_vague(weir_type type);
bool type_holds_interval(weir_type type);
/* The narrowest DECIMAL that holds every value of an integer or DECIMAL type. */
weir_type type_as_decimal(weir_type exact);

bool types_equal(weir_type a, weir_type b);
/* Whether a column of one can be read as a column of the other, lengths and precision aside. */
bool types_share_form(weir_type a, weir_type b);
/* The type that holds the values of both. False if there is none. */
bool types_common(arena *memory, weir_type a, weir_type b, weir_type *out);
/* The same for the branches of CASE, VALUES and UNION ALL, where a TIMESTAMP that comes first stays one. */
bool types_of_branches(arena *memory, weir_type first, weir_type next, weir_type *out);

bool cast_is_allowed(weir_type from, weir_type to);
/* Whether INSERT makes the conversion without being asked. */
bool cast_is_implicit(weir_type from, weir_type to);
/* Whether every value stays as it is, byte for byte. */
bool cast_changes_nothing(weir_type from, weir_type to);
/* Whether different values stay different, so that a key remains one. Overflow gives NULL unless `overflow_fails`. */
bool cast_is_injective(weir_type from, weir_type to, bool overflow_fails);

#endif
