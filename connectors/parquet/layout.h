/* The numbers of parquet.thrift, and what reading and writing share. */
#ifndef CONNECTORS_PARQUET_LAYOUT_H
#define CONNECTORS_PARQUET_LAYOUT_H

#include "connectors/parquet/parquet.h"
#include "connectors/shared/thrift.h"
#include "weir/value.h"

#define PARQUET_MAGIC "PAR1"
#define PARQUET_MAGIC_BYTES 4
#define PARQUET_JULIAN_1970 2440588
/* Hive's key for the zone in which a file's INT96 instants were wall clocks. */
#define PARQUET_ZONE_KEY "writer.time.zone"

// clang-format off
typedef enum { PQ_BOOLEAN, PQ_INT32, PQ_INT64, PQ_INT96, PQ_FLOAT, PQ_DOUBLE, PQ_BYTES, PQ_FIXED } parquet_type;
enum { PQ_REQUIRED, PQ_OPTIONAL, PQ_REPEATED };
enum { PQ_PLAIN, PQ_PLAIN_DICTIONARY = 2, PQ_RLE, PQ_BIT_PACKED, PQ_DELTA, PQ_DELTA_LENGTHS, PQ_DELTA_BYTES,
       PQ_RLE_DICTIONARY, PQ_STREAM_SPLIT };
enum { PQ_UNCOMPRESSED, PQ_SNAPPY, PQ_GZIP, PQ_LZO, PQ_BROTLI, PQ_LZ4, PQ_ZSTD, PQ_LZ4_RAW };
enum { PQ_DATA_PAGE, PQ_DICTIONARY_PAGE = 2, PQ_DATA_PAGE_2 };
enum { CONVERTED_UTF8, CONVERTED_MAP, CONVERTED_MAP_ENTRY, CONVERTED_LIST, CONVERTED_DECIMAL = 5, CONVERTED_DATE,
       CONVERTED_TIME_MILLIS, CONVERTED_TIME_MICROS, CONVERTED_TIMESTAMP_MILLIS, CONVERTED_TIMESTAMP_MICROS,
       CONVERTED_UINT_8, CONVERTED_UINT_64 = 14, CONVERTED_INT_8, CONVERTED_INT_16 };

/* The ids of fields. Each list ends with a number above them all. */
enum { LOGICAL_NONE, LOGICAL_STRING, LOGICAL_MAP, LOGICAL_LIST, LOGICAL_DECIMAL = 5, LOGICAL_DATE, LOGICAL_TIME,
       LOGICAL_TIMESTAMP, LOGICAL_INTEGER = 10, LOGICAL_NULL };
enum { UNIT_MILLIS = 1, UNIT_MICROS, UNIT_NANOS };
enum { FILE_VERSION = 1, FILE_SCHEMA, FILE_ROWS, FILE_GROUPS, FILE_KEYS, FILE_CREATOR, FILE_ORDERS, FILE_FIELDS };
enum { ELEMENT_TYPE = 1, ELEMENT_LENGTH, ELEMENT_REPETITION, ELEMENT_NAME, ELEMENT_CHILDREN, ELEMENT_CONVERTED,
       ELEMENT_SCALE, ELEMENT_PRECISION, ELEMENT_LOGICAL = 10, ELEMENT_FIELDS };
enum { GROUP_CHUNKS = 1, GROUP_BYTES, GROUP_ROWS, GROUP_FIELDS };
enum { CHUNK_PATH = 1, CHUNK_OFFSET, CHUNK_META, CHUNK_FIELDS };
enum { META_TYPE = 1, META_ENCODINGS, META_PATH, META_CODEC, META_VALUES, META_BYTES, META_PACKED_BYTES,
       META_DATA_OFFSET = 9, META_DICTIONARY_OFFSET = 11, META_STATISTICS, META_FIELDS };
enum { STATISTICS_NULLS = 3, STATISTICS_MAX = 5, STATISTICS_MIN };
enum { PAGE_TYPE = 1, PAGE_BYTES, PAGE_PACKED_BYTES, PAGE_CRC, PAGE_DATA, PAGE_DICTIONARY = 7, PAGE_DATA_2, PAGE_FIELDS };
enum { DATA_VALUES = 1, DATA_ENCODING, DATA_DEFINITIONS, DATA_REPETITIONS };
enum { DATA_2_ENCODING = 4, DATA_2_DEFINITIONS, DATA_2_REPETITIONS, DATA_2_IS_PACKED, DATA_FIELDS };
// clang-format on

/* Bytes for each value in the PLAIN encoding, with a BOOLEAN as one. 0 for values that have a length before them. */
static inline uint32_t parquet_width(parquet_type type, uint32_t fixed_length) {
    return (uint32_t[]){1, 4, 8, 12, 4, 8, 0, fixed_length}[type];
}

static inline int64_t parquet_units_per_second(int unit) {
    return unit == UNIT_MILLIS ? 1000 : unit == UNIT_MICROS ? 1000000 : WEIR_NANOS_PER_SECOND;
}

static inline int parquet_bit_width(uint32_t most) {
    return most ? 32 - __builtin_clz(most) : 0;
}

#define parquet_damaged(err, what)                                      \
    (weir_error_set(err, (weir_sql_pos){0}, "it is damaged: %s", what), \
     weir_hint(err, "Write the file anew, or move it away."), WEIR_INVALID)

/* footer.c. *out views `kept`, and *start is where the footer lies in the file. */
weir_status parquet_read_footer(const parquet_input *input, weir_buffer *kept, thrift_value *out, uint64_t *start,
                                weir_error *err);
void parquet_put_groups(thrift_writer *w, const parquet_tally *tally);
/* For a footer that starts at that place in out. */
void parquet_seal(weir_buffer *out, size_t start);

/* compression.c. Start with {0}. */
typedef struct {
    struct libdeflate_compressor *deflater;
    struct libdeflate_decompressor *inflater;
    struct ZSTD_CCtx_s *packer;
    struct ZSTD_DCtx_s *unpacker;
} parquet_compression;

/* Each replaces what out holds. */
void parquet_compress(parquet_compression *c, int codec, weir_bytes plain, weir_buffer *out);
weir_status parquet_decompress(parquet_compression *c, int64_t codec, weir_bytes packed, size_t size, weir_buffer *out,
                               weir_error *err);
void parquet_compression_free(parquet_compression *c);

/* runs.c: the hybrid of run-length encoding and bit packing. */
bool parquet_read_runs(weir_bytes bytes, int bit_width, uint32_t *out, size_t count);
void parquet_write_runs(weir_buffer *out, int bit_width, const uint32_t *values, size_t count);
/* The number at that index among those that are packed lowest bit first. Bytes that are missing count as zeros. */
uint64_t parquet_bits_at(weir_bytes bytes, int bit_width, size_t index);

/* encodings.c. Turns count values of any encoding without a dictionary into PLAIN, perhaps in scratch. */
bool parquet_make_plain(weir_bytes *values, int64_t encoding, parquet_type type, uint32_t width, size_t count,
                        size_t max_bytes, weir_buffer *scratch);

#endif
