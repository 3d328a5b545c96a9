/* MySQL's binary JSON. */
#include "connectors/mysql_cdc/json.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    weir_buffer text = {0};
    if (binlog_json_format(&text, (weir_bytes){data, size}, size % 2)) assert(text.size > 0);
    assert(text.size <= 100 * (size + 10));
    weir_buffer_free(&text);
    return 0;
}

static void add_seed(const char *stored, size_t size, const char *expected) {
    weir_bytes seed = {(const uint8_t *)stored, size - 1};
    weir_buffer text = {0};
    binlog_json_format(&text, seed, true);
    assert(strcmp(weir_buffer_text(&text), expected) == 0);
    weir_buffer_free(&text);
    fuzz_add_seed(seed);
}

#define SEED(stored, expected) add_seed(stored, sizeof(stored), expected)

void fuzz_make_seeds(void) {
    SEED("\0\1\0\x18\0\x0b\0\1\0\2\x0c\0k\2\0\x0c\0\5\7\0\x0c\x0a\0\1z", "{\"k\": [7, \"z\"]}");
    SEED("\3\1\0\0\0\x15\0\0\0\x0b\x0d\0\0\0\0\0\0\0\0\0\xf0\x3f", "[1.0]");
    SEED("\x0f\xf6\4\4\2\x8c\x22", "12.34");
    SEED("\x0f\x0b\x08\0\0\0\x83\x10\0\0\0", "\"01:02:03.000000\"");
    SEED("\x0f\x0f\2\0\xff", "\"base64:type15:AP8=\"");
}
