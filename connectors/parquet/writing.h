/* What the files of the writer share. */
#ifndef CONNECTORS_PARQUET_WRITING_H
#define CONNECTORS_PARQUET_WRITING_H

#include "common/arena.h"
#include "connectors/parquet/layout.h"

/* One column of the file. */
typedef struct {
    weir_type type;
    parquet_type stored;
    uint32_t width;
    int unit; /* of a time */
    const char **path;
    uint32_t depth, max_definition, max_repetition;
    /* Within a nested column: the present row group's values, with a NULL for each entry that has none. */
    weir_column values;
    weir_buffer definitions, repetitions; /* of uint32_t */
} written_leaf;

struct parquet_writer {
    arena memory;
    weir_schema fields;
    written_leaf *leaves;
    uint32_t leaf_count, element_count;
    weir_buffer elements;      /* the schema, below its root */
    int codec, timestamp_unit; /* 0 for INT96 */
    size_t page_bytes, dictionary_bytes;
    const weir_zone *zone; /* in which a TIMESTAMP becomes an instant, or NULL */
    const char *zone_name;
    bool is_choosy;

    parquet_compression compression;
    weir_buffer plain, starts, indexes, slots, distinct, levels, page, packed;
};

/* chunk.c. Appends a column's pages to the file, and its description to the footer. file_offset is that of out's end.
 * Returns their size before compression. */
size_t parquet_write_chunk(parquet_writer *w, const written_leaf *l, const weir_column *values, uint64_t file_offset,
                           thrift_writer *footer, weir_buffer *out);

/* stored.c. Appends a value in the PLAIN encoding. False if the file's type cannot hold it. */
bool parquet_store(const parquet_writer *w, const written_leaf *l, weir_bytes value, weir_buffer *out);
/* The same for all that are not NULL, of a type that has a width. */
void parquet_store_all(const parquet_writer *w, const written_leaf *l, const weir_column *values, weir_buffer *out);
void parquet_put_statistics(parquet_writer *w, const written_leaf *l, const weir_column *values, thrift_writer *footer);

#endif
