/* One column of values in Arrow's layout: a validity bitmap, the values, and offsets for types of no fixed width.
 * Ownership: a column owns its buffers. Copying the struct makes a view, which must not be changed or freed. */
#ifndef WEIR_COLUMN_H
#define WEIR_COLUMN_H

#include "weir/types.h"

/* The largest text or binary value. Whoever reads values from outside refuses longer ones. */
#define WEIR_MAX_VALUE_BYTES ((size_t)1 << 30)

typedef struct weir_column {
    uint32_t length, capacity, null_count;
    uint32_t width;               /* bytes per value, or 0 when offsets delimit them */
    uint8_t *validity;            /* bit set: not NULL. Bits from length on are set. */
    uint32_t *offsets;            /* length + 1 of them */
    uint8_t *values;              /* a NULL is all zero bytes, or empty */
    size_t values_capacity;       /* in bytes */
    struct weir_column *children; /* unused */
} weir_column;

void weir_column_init(weir_column *column, weir_type type);
void weir_column_free(weir_column *column);
/* Drops the values from index length on, and keeps the memory. */
void weir_column_truncate(weir_column *column, uint32_t length);
/* Makes room for this many more rows, and bytes of text or binary values. */
void weir_column_reserve(weir_column *column, uint32_t rows, size_t bytes);
/* Appends from[rows[0]], from[rows[1]], ..., or the first count values if rows is NULL. The types must match. */
void weir_column_gather(weir_column *column, const weir_column *from, const uint32_t *rows, uint32_t count);
void weir_column_append_null(weir_column *column);

static inline bool weir_column_is_null(const weir_column *column, uint32_t row) {
    return !(column->validity[row >> 3] >> (row & 7) & 1);
}

/* For a column of any type: the bytes of one value. */
static inline weir_bytes weir_column_bytes(const weir_column *column, uint32_t row) {
    if (column->width) return (weir_bytes){column->values + (size_t)row * column->width, column->width};
    return (weir_bytes){column->values + column->offsets[row], column->offsets[row + 1] - column->offsets[row]};
}

static inline size_t weir_column_values_size(const weir_column *column) {
    return column->width ? (size_t)column->length * column->width : column->offsets[column->length];
}

/* For BOOLEAN, the integers, DATE and TIME. */
static inline int64_t weir_column_int(const weir_column *column, uint32_t row) {
    switch (column->width) {
    case 1: return ((const int8_t *)column->values)[row];
    case 2: return ((const int16_t *)column->values)[row];
    case 4: return ((const int32_t *)column->values)[row];
    default: return ((const int64_t *)column->values)[row];
    }
}

/* For FLOAT and DOUBLE. */
static inline double weir_column_real(const weir_column *column, uint32_t row) {
    return column->width == 4 ? ((const float *)column->values)[row] : ((const double *)column->values)[row];
}

static inline weir_decimal weir_column_decimal(const weir_column *column, uint32_t row) {
    return ((const weir_decimal *)column->values)[row];
}

static inline weir_timestamp weir_column_timestamp(const weir_column *column, uint32_t row) {
    return ((const weir_timestamp *)column->values)[row];
}

/* Adds a row to a fixed-width column and returns where its value goes. */
static inline void *weir_column_append_slot(weir_column *column) {
    if (column->length == column->capacity) weir_column_reserve(column, 1, 0);
    return column->values + (size_t)column->length++ * column->width;
}

/* For BOOLEAN, the integers, DATE and TIME. A value too wide for the column wraps. */
static inline void weir_column_append_int(weir_column *column, int64_t value) {
    void *slot = weir_column_append_slot(column);
    switch (column->width) {
    case 1: *(int8_t *)slot = (int8_t)value; break;
    case 2: *(int16_t *)slot = (int16_t)value; break;
    case 4: *(int32_t *)slot = (int32_t)value; break;
    default: *(int64_t *)slot = value;
    }
}

static inline void weir_column_append_real(weir_column *column, double value) {
    void *slot = weir_column_append_slot(column);
    if (column->width == 4)
        *(float *)slot = (float)value;
    else
        *(double *)slot = value;
}

static inline void weir_column_append_decimal(weir_column *column, weir_decimal value) {
    *(weir_decimal *)weir_column_append_slot(column) = value;
}

static inline void weir_column_append_timestamp(weir_column *column, weir_timestamp value) {
    *(weir_timestamp *)weir_column_append_slot(column) = value;
}

/* Writes a text or binary value in place: begin returns room for max_bytes, and end adds the row. */
static inline uint8_t *weir_column_begin_bytes(weir_column *column, size_t max_bytes) {
    if (column->length == column->capacity || column->values_capacity - column->offsets[column->length] < max_bytes)
        weir_column_reserve(column, 1, max_bytes);
    return column->values + column->offsets[column->length];
}

static inline void weir_column_end_bytes(weir_column *column, size_t size) {
    column->offsets[column->length + 1] = column->offsets[column->length] + (uint32_t)size;
    column->length++;
}

static inline void weir_column_append_bytes(weir_column *column, const void *data, size_t size) {
    uint8_t *room = weir_column_begin_bytes(column, size);
    if (size) memcpy(room, data, size);
    weir_column_end_bytes(column, size);
}

#endif
