#include "common/batch_codec.h"
#include "unit.h"

static const weir_field fields[] = {
    {.name = "small", .type = {.id = WEIR_SMALLINT}},
    {.name = "text", .type = {.id = WEIR_VARBINARY, .precision = WEIR_MAX_LENGTH}},
    {.name = "exact", .type = {.id = WEIR_DECIMAL, .precision = 38}},
};
static const weir_schema schema = {fields, WEIR_COUNT(fields)};
static const weir_key all_columns = {(const uint32_t[]){0, 1, 2}, 3};

static void fill(weir_batch *batch, uint32_t rows, uint64_t *seed) {
    weir_batch_init(batch, schema);
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t random = unit_random(seed);
        weir_column_append_int(&batch->columns[0], (int16_t)random);
        if (random % 5)
            weir_column_append_bytes(&batch->columns[1], &random, random % 9);
        else
            weir_column_append_null(&batch->columns[1]);
        if (random % 7)
            weir_column_append_decimal(&batch->columns[2], (weir_decimal)random << 40);
        else
            weir_column_append_null(&batch->columns[2]);
        weir_batch_end_row(batch, (weir_row_kind)(random % (WEIR_REPAIR + 1)));
    }
}

static void batches_of_any_length_come_back_equal(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (uint32_t rows = 0; rows < 70; rows++) {
        weir_batch sent, received;
        weir_buffer packed = {0};
        fill(&sent, rows, &seed);
        pack_batch(&packed, &sent);
        weir_batch_init(&received, schema);
        unpacker in = {.input = weir_buffer_view(&packed)};
        unpack_batch(&in, &received);
        assert_true(unpack_done(&in));
        assert_true(weir_bytes_equal(weir_buffer_view(&sent.kinds), weir_buffer_view(&received.kinds)));
        /* A batch that has arrived can also be added to. */
        weir_batch_gather(&received, &sent, NULL, rows);
        for (uint32_t row = 0; row < rows; row++) {
            assert_true(weir_batch_keys_equal(&sent, row, &received, row, all_columns));
            assert_true(weir_batch_keys_equal(&sent, row, &received, rows + row, all_columns));
        }
        assert_int_equal(received.columns[1].null_count, 2 * sent.columns[1].null_count);
        weir_batch_free(&sent);
        weir_batch_free(&received);
        weir_buffer_free(&packed);
    }
}

static void damage_never_leads_outside_the_buffers(void **state) {
    (void)state;
    uint64_t seed = 2;
    weir_batch batch;
    weir_buffer packed = {0};
    fill(&batch, 11, &seed);
    pack_batch(&packed, &batch);
    for (size_t place = 0; place < packed.size; place++) {
        for (int bit = 0; bit < 8; bit++) {
            packed.data[place] ^= 1 << bit;
            weir_batch_truncate(&batch, 0);
            unpack_batch(&(unpacker){.input = weir_buffer_view(&packed)}, &batch);
            for (uint32_t row = 0; row < weir_batch_rows(&batch); row++) {
                assert_in_range(weir_batch_kind(&batch, row), WEIR_INSERT, WEIR_REPAIR);
                assert_in_range(weir_column_bytes(&batch.columns[1], row).size, 0, packed.size);
            }
            packed.data[place] ^= 1 << bit;
        }
    }
    weir_batch_free(&batch);
    weir_buffer_free(&packed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_of_any_length_come_back_equal),
        cmocka_unit_test(damage_never_leads_outside_the_buffers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
