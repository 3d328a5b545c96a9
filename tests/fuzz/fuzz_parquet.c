/* Parquet files. What is read must be sound, and must come back the same once Weir has written it. */
#include "common/options.h"
#include "connectors/formats/format.h"
#include "connectors/parquet/layout.h"
#include "fuzz.h"
#include "sql/parser.h"

#define MAX_PART_BYTES ((size_t)64 << 10)

static const weir_option options[] = {FORMAT_OPTIONS, PARQUET_OPTIONS, {0}};
static arena memory;
static weir_schema schema;
static const uint32_t *columns;
static const weir_zone *zone;

static void prepare(void) {
    if (columns) return;
    const char *text = "ROW<i INT, s STRING, m DECIMAL(20, 2), t TIMESTAMP(6), b BOOLEAN, f DOUBLE, d DATE, c TIME(3), "
                       "a ARRAY<ARRAY<BIGINT>>, p MAP<STRING, ROW<y BYTES, o TINYINT>>>";
    weir_type row;
    weir_status status = parse_type_text((ast_text){.text = text}, &memory, &row, &(weir_error){0});
    if (status == WEIR_OK) status = weir_zone_find("Europe/Oslo", &zone, &(weir_error){0});
    assert(status == WEIR_OK);
    schema = (weir_schema){row.children, row.child_count};
    columns = arena_indexes(&memory, schema.count);
}

static weir_status read_bytes(void *owner, uint64_t offset, size_t size, weir_buffer *out, weir_error *err) {
    (void)err;
    const weir_bytes *file = owner;
    if (offset < file->size) weir_buffer_append(out, file->data + offset, WEIR_MIN(size, file->size - offset));
    return WEIR_OK;
}

/* Reads the first batch, and returns whether all went well. */
static bool read_file(weir_bytes file, size_t max_part_bytes, weir_batch *rows) {
    weir_table table = {.options = {.table = options}};
    parquet_scan scan = {.input = {read_bytes, &file, file.size, max_part_bytes},
                         .context = &(weir_context){.table = &table, .zone = zone},
                         .fields = schema,
                         .columns = columns,
                         .end = file.size};
    parquet_reader *reader;
    weir_error err;
    weir_status status = parquet_reader_open(&scan, &reader, &err);
    if (status == WEIR_OK) status = parquet_reader_read(reader, rows, &err);
    parquet_reader_close(reader);
    return status == WEIR_OK;
}

/* False if the rows have a value that Parquet cannot hold. */
static bool write_file(const weir_batch *rows, weir_property *given, uint32_t count, weir_buffer *out) {
    weir_table table = {.options = {.table = options, .properties = given, .count = count}};
    parquet_writer *writer = parquet_writer_new(&(weir_context){.table = &table, .zone = zone}, rows->schema);
    bool takes = true;
    for (uint32_t row = 0; takes && row < weir_batch_rows(rows); row++)
        takes = parquet_writer_takes(writer, rows, columns, row, &(weir_error){0});
    parquet_tally tally = {0};
    if (takes) parquet_write_group(writer, &tally, rows, out);
    parquet_write_footer(writer, &tally, out);
    weir_buffer_free(&tally.groups);
    parquet_writer_free(writer);
    return takes;
}

static void write_and_read(const weir_batch *rows) {
    weir_buffer file = {0};
    weir_batch again;
    weir_batch_init(&again, schema);
    if (write_file(rows, NULL, 0, &file)) {
        bool is_read = read_file(weir_buffer_view(&file), PARQUET_MAX_PART_BYTES, &again);
        assert(is_read && weir_batch_rows(&again) == weir_batch_rows(rows));
        for (uint32_t row = 0; row < weir_batch_rows(rows); row++)
            assert(weir_batch_keys_equal(rows, row, &again, row, (weir_key){columns, schema.count}));
    }
    weir_batch_free(&again);
    weir_buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { FEW_ROWS = 64 };
    prepare();
    weir_batch rows;
    weir_batch_init(&rows, schema);
    if (read_file((weir_bytes){data, size}, MAX_PART_BYTES, &rows) && weir_batch_rows(&rows)) {
        weir_batch_truncate(&rows, WEIR_MIN(weir_batch_rows(&rows), FEW_ROWS));
        for (uint32_t i = 0; i < schema.count; i++)
            for (uint32_t row = 0; row < weir_batch_rows(&rows); row++) {
                weir_bytes value = weir_column_value(&rows.columns[i], row);
                assert(!value.data || weir_value_is_sound(schema.fields[i].type, value));
            }
        write_and_read(&rows);
    }
    weir_batch_free(&rows);
    return 0;
}

static void add_seed(uint32_t field, uint32_t count, weir_property *given, uint32_t given_count) {
    static const char full[] =
        "{\"i\":1,\"s\":\"水\",\"m\":-1.25,\"t\":\"2024-03-15 10:20:30.5\",\"b\":true,\"f\":0.5,\"d\":\"2024-03-15\","
        "\"c\":\"10:20:30\",\"a\":[[1,null],[],null],\"p\":{\"k\":{\"y\":\"AAE=\",\"o\":3},\"l\":null}}";
    static const char *const records[] = {full, "{}", "{\"i\":2,\"s\":\"\",\"b\":false,\"a\":[],\"p\":{}}"};
    weir_schema part = {schema.fields + field, count};
    weir_table table = {.options = {.table = options}};
    format_codec json = {.format = &json_format,
                         .context = &(weir_context){.table = &table},
                         .prefix = "json.",
                         .fields = part,
                         .columns = columns};
    weir_batch rows;
    weir_batch_init(&rows, part);
    bool good = format_open(&json, &(weir_error){0}) == WEIR_OK;
    for (size_t i = 0; good && i < 3 * WEIR_COUNT(records); i++)
        good = format_decode(&json, weir_bytes_of(records[i % WEIR_COUNT(records)]), &rows);
    weir_buffer file = {0};
    good = good && write_file(&rows, given, given_count, &file);
    assert(good);
    fuzz_add_seed(weir_buffer_view(&file));
    weir_buffer_free(&file);
    weir_batch_free(&rows);
    format_close(&json);
}

void fuzz_make_seeds(void) {
    static char *const codecs[] = {"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4_RAW"};
    prepare();
    assert(schema.count);
    for (uint32_t i = 0; i < schema.count + WEIR_COUNT(codecs); i++) {
        weir_property given[] = {
            {.key = "parquet.compression", .value = codecs[i < schema.count ? 0 : i - schema.count]},
            {.key = "parquet.write.int64.timestamp", .value = "true"}};
        add_seed(i % schema.count, i < schema.count ? 1 : 2, given, 1 + (i >= schema.count));
    }
    /* These have the encodings that Weir does not write, and no checksums to stop a change within a page. */
    fuzz_read_files("*.parquet", fuzz_add_seed);
}
