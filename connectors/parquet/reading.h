/* What the files of the reader share. */
#ifndef CONNECTORS_PARQUET_READING_H
#define CONNECTORS_PARQUET_READING_H

#include "common/arena.h"
#include "connectors/parquet/layout.h"

/* One column of the file, with the page that is being read. */
typedef struct {
    const char *name; /* of the declared column that it is part of */
    uint32_t index;   /* among a row group's chunks */
    parquet_type type;
    uint32_t width;
    int logical, scale, unit;
    bool is_unsigned, is_instant;
    uint32_t max_definition, max_repetition;
    weir_type declared;
    const weir_zone *zone; /* for timestamps: between the stored and the declared kind. NULL for no shift. */

    int64_t codec;
    uint64_t offset, end, values_left; /* offset: of the next page */
    weir_buffer window;                /* bytes of the file from window_offset on */
    uint64_t window_offset;
    weir_column dictionary, values;      /* in the declared type */
    size_t longest_entry, longest_value; /* of those two, in bytes */
    bool uses_dictionary;
    weir_buffer definitions, repetitions, indexes; /* of uint32_t. Without a dictionary, the indexes count up. */
    uint32_t count, next, next_value;
} leaf;

/* A declared type, matched with the file's. */
typedef struct node {
    weir_type type;
    struct node *children;
    uint32_t first_leaf, leaf_count; /* none if the file lacks it */
    uint32_t definition;             /* from this level on it is not NULL */
    uint32_t repetition;             /* of an ARRAY's or MAP's further entries */
    bool is_never_null;              /* a repeated field on its own, whose `definition` tells that it is empty */
} node;

typedef struct {
    parquet_scan scan;
    arena memory;
    node *columns; /* for each field */
    leaf *leaves;
    uint32_t leaf_count, chunk_count;
    const char *missing;
    parquet_compression compression;
    weir_buffer page, scratch;
} reading;

/* schema.c. footer has the fields of the file's. */
weir_status parquet_bind(reading *r, const thrift_value *footer, weir_error *err);

/* convert.c */
bool parquet_can_convert(const leaf *l);
/* Replaces the column's values with so many in the PLAIN encoding. */
weir_status parquet_convert(const leaf *l, weir_bytes plain, size_t count, weir_column *out, weir_error *err);

/* pages.c. A chunk's first byte, from its metadata's fields. */
uint64_t parquet_chunk_start(const thrift_value *meta);
weir_status parquet_begin_chunk(reading *r, leaf *l, thrift_value chunk, weir_error *err);
/* Loads pages until one has values, or the chunk ends. */
weir_status parquet_next_page(reading *r, leaf *l, weir_error *err);

#endif
