/* Files of CSV and JSON. The first byte chooses the format, and whether errors are ignored. */
#include "common/options.h"
#include "common/scan.h"
#include "connectors/formats/format.h"
#include "connectors/formats/options.h"
#include "fuzz.h"
#include "sql/parser.h"
#include "weir/text.h"

static const weir_option options[] = {FORMAT_OPTIONS, {0}};

static void decode_all(format_codec *d, weir_bytes text) {
    weir_batch batch;
    weir_batch_init(&batch, d->fields);
    for (size_t size; text.size; scan_skip(&text, size)) {
        size = format_measure(d, text);
        if (!size) size = text.size;
        weir_bytes record = {text.data, size - (text.data[size - 1] == '\n')};
        bool is_row = format_decode(d, record, &batch) && weir_batch_rows(&batch);
        for (uint32_t i = 0; is_row && i < d->fields.count; i++) {
            assert(batch.columns[i].length == 1);
            weir_bytes value = weir_column_value(&batch.columns[i], 0);
            assert(!value.data || weir_value_is_sound(d->fields.fields[i].type, value));
        }
        weir_batch_truncate(&batch, 0);
    }
    weir_batch_free(&batch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return -1;
    const format *f = *data & 1 ? &json_format : &csv_format;
    char *ignores = *data & 2 ? "true" : "false";
    weir_property given[] = {{.key = "csv.ignore-parse-errors", .value = ignores},
                             {.key = "json.ignore-parse-errors", .value = ignores},
                             {.key = "csv.escape-character", .value = "\\"}};
    arena memory = {0};
    weir_type row;
    weir_error err;
    const char *type = "ROW<i INT, s STRING, m DECIMAL(5, 2), t TIMESTAMP(3), y BYTES, a ARRAY<DOUBLE>, "
                       "r ROW<b BOOLEAN, d DATE>, p MAP<STRING, ARRAY<TIME>>>";
    weir_status status = parse_type_text((ast_text){.text = type}, &memory, &row, &err);
    assert(status == WEIR_OK);
    weir_table table = {.options = {.table = options, .properties = given, .count = WEIR_COUNT(given)}};
    format_codec d = {.format = f,
                      .context = &(weir_context){.table = &table},
                      .prefix = f == &csv_format ? "csv." : "json.",
                      .fields = {row.children, row.child_count - (f == &csv_format)},
                      .columns = arena_indexes(&memory, row.child_count)};
    status = format_open(&d, &err);
    assert(status == WEIR_OK);
    decode_all(&d, (weir_bytes){data + 1, size - 1});
    format_close(&d);
    arena_release(&memory);
    return 0;
}

void fuzz_make_seeds(void) {
    fuzz_add_seed(weir_bytes_of("01,\"a\"\"\nb\",1.5,2024-03-15 10:20:30.5,AAE=,1e3;NaN,true;2024-02-29\r\n"));
    fuzz_add_seed(
        weir_bytes_of("1{\"i\":1.5,\"s\":{\"k\":\"\\ud83c\\udf0a\"},\"m\":\"1e2\",\"t\":\"2024-03-15 10:20:30\","
                      "\"y\":\"AAE=\",\"a\":[1,null],\"r\":{\"b\":true},\"p\":{\"k\":[\"10:20:30\"]}}\n"));
}
