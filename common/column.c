#include "weir/column.h"

#include <assert.h>

#define FIRST_CAPACITY 16

static void grow_rows(weir_column *column, uint32_t needed) {
    uint32_t capacity = (WEIR_MAX(needed, column->capacity * 2) + 7) / 8 * 8;
    column->validity = weir_realloc(column->validity, capacity / 8, 1);
    memset(column->validity + column->capacity / 8, 0xff, (capacity - column->capacity) / 8);
    if (column->width) {
        column->values = weir_realloc(column->values, capacity, column->width);
        column->values_capacity = (size_t)capacity * column->width;
    } else {
        column->offsets = weir_realloc(column->offsets, (size_t)capacity + 1, sizeof *column->offsets);
    }
    column->capacity = capacity;
}

void weir_column_init(weir_column *column, weir_type type) {
    *column = (weir_column){.width = weir_type_width(type)};
    grow_rows(column, FIRST_CAPACITY);
    if (column->width) return;
    column->offsets[0] = 0;
    weir_column_reserve(column, 0, FIRST_CAPACITY);
}

void weir_column_free(weir_column *column) {
    free(column->validity);
    free(column->offsets);
    free(column->values);
    *column = (weir_column){0};
}

void weir_column_truncate(weir_column *column, uint32_t length) {
    if (length >= column->length) return;
    if (length == 0 && column->null_count) {
        memset(column->validity, 0xff, (column->length + 7) / 8);
        column->null_count = 0;
    }
    for (uint32_t row = length; row < column->length && column->null_count; row++) {
        column->null_count -= weir_column_is_null(column, row);
        column->validity[row >> 3] |= 1U << (row & 7);
    }
    column->length = length;
}

void weir_column_reserve(weir_column *column, uint32_t rows, size_t bytes) {
    if (column->capacity - column->length < rows) grow_rows(column, column->length + rows);
    if (column->width) return;
    size_t needed = column->offsets[column->length] + bytes;
    if (needed <= column->values_capacity) return;
    /* Offsets have 32 bits. Values are at most a quarter of that, and a batch closes long before. */
    assert(needed <= UINT32_MAX);
    column->values_capacity = WEIR_MIN(WEIR_MAX(needed, column->values_capacity * 2), UINT32_MAX);
    column->values = weir_realloc(column->values, column->values_capacity, 1);
}

static void mark_null(weir_column *column, uint32_t row) {
    column->validity[row >> 3] &= ~(1U << (row & 7));
    column->null_count++;
}

void weir_column_append_null(weir_column *column) {
    if (column->width)
        memset(weir_column_append_slot(column), 0, column->width);
    else
        weir_column_append_bytes(column, NULL, 0);
    mark_null(column, column->length - 1);
}

/* Inlined with a constant width, so that each copy is one move. */
static inline void gather_width(uint8_t *to, const uint8_t *from, const uint32_t *rows, uint32_t count, size_t width) {
    for (uint32_t i = 0; i < count; i++) memcpy(to + i * width, from + rows[i] * width, width);
}

static void gather_fixed(weir_column *column, const weir_column *from, const uint32_t *rows, uint32_t count) {
    weir_column_reserve(column, count, 0);
    uint8_t *to = column->values + weir_column_values_size(column);
    if (!rows) {
        memcpy(to, from->values, (size_t)count * column->width);
        return;
    }
    switch (column->width) {
    case 1: gather_width(to, from->values, rows, count, 1); break;
    case 2: gather_width(to, from->values, rows, count, 2); break;
    case 4: gather_width(to, from->values, rows, count, 4); break;
    case 8: gather_width(to, from->values, rows, count, 8); break;
    default: gather_width(to, from->values, rows, count, 16);
    }
}

static void gather_variable(weir_column *column, const weir_column *from, const uint32_t *rows, uint32_t count) {
    size_t bytes = rows ? 0 : from->offsets[count];
    for (uint32_t i = 0; rows && i < count; i++) bytes += from->offsets[rows[i] + 1] - from->offsets[rows[i]];
    weir_column_reserve(column, count, bytes);
    uint32_t *offsets = column->offsets + column->length;
    if (!rows) {
        memcpy(column->values + offsets[0], from->values, bytes);
        for (uint32_t i = 1; i <= count; i++) offsets[i] = offsets[0] + from->offsets[i];
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t start = from->offsets[rows[i]], size = from->offsets[rows[i] + 1] - start;
        memcpy(column->values + offsets[i], from->values + start, size);
        offsets[i + 1] = offsets[i] + size;
    }
}

void weir_column_gather(weir_column *column, const weir_column *from, const uint32_t *rows, uint32_t count) {
    assert(column->width == from->width);
    if (column->width)
        gather_fixed(column, from, rows, count);
    else
        gather_variable(column, from, rows, count);
    for (uint32_t i = 0; from->null_count && i < count; i++)
        if (weir_column_is_null(from, rows ? rows[i] : i)) mark_null(column, column->length + i);
    column->length += count;
}
