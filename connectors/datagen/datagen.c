/* The datagen source: made-up rows, at a set rate. */
#include "connectors/builtin.h"
#include "connectors/datagen/fields.h"
#include "connectors/datagen/reader.h"
#include "connectors/datagen/splits.h"

static const weir_option options[] = {
    {.key = "rows-per-second",
     .type = WEIR_OPTION_INTEGER,
     .min = 1,
     .fallback = "10000",
     .doc = "Rate of all readers together."},
    {.key = "number-of-rows", .type = WEIR_OPTION_INTEGER, .doc = "Ends the table after this many rows."},
    {.key = "fields.*.kind",
     .type = WEIR_OPTION_CHOICE,
     .choices = "random|sequence",
     .fallback = "random",
     .doc = "How the column's values are made. The first sequence to finish ends the table."},
    {.key = "fields.*.start", .type = WEIR_OPTION_INTEGER, .min = INT64_MIN, .doc = "First value of a sequence."},
    {.key = "fields.*.end", .type = WEIR_OPTION_INTEGER, .min = INT64_MIN, .doc = "Last value of a sequence."},
    {.key = "fields.*.min",
     .type = WEIR_OPTION_NUMBER,
     .doc = "Least random number. The default is the type's least for integers, and otherwise 0."},
    {.key = "fields.*.max",
     .type = WEIR_OPTION_NUMBER,
     .doc = "Greatest random number. The default is the type's greatest."},
    {.key = "fields.*.length",
     .type = WEIR_OPTION_INTEGER,
     .min = 1,
     .max = WEIR_MAX_VALUE_BYTES,
     .doc = "Length of random text or bytes. The default is the declared length, or 100 for STRING and BYTES."},
    {.key = "fields.*.var-len",
     .type = WEIR_OPTION_BOOLEAN,
     .fallback = "false",
     .doc = "Let lengths vary from 1 up to that length."},
    {.key = "fields.*.max-past",
     .type = WEIR_OPTION_DURATION,
     .fallback = "0",
     .doc = "How far before the present a random timestamp may lie."},
    {.key = "fields.*.null-rate",
     .type = WEIR_OPTION_NUMBER,
     .fallback = "0",
     .doc = "Share of random values that are NULL, from 0 to 1."},
    WEIR_SCAN_PARALLELISM,
    {0},
};

static weir_status plan(const weir_context *context, weir_source_traits *traits, weir_error *err) {
    datagen_spec spec;
    WEIR_TRY(datagen_spec_read(context->table, &spec, err));
    free(spec.fields);
    *traits = (weir_source_traits){.bounded = spec.bounded, .projects = true};
    return WEIR_OK;
}

static const weir_source source = {.plan = plan, .enumerator = &datagen_enumerator, .reader = &datagen_reader};

const weir_connector datagen_connector = {
    .abi_version = WEIR_ABI_VERSION,
    .name = "datagen",
    .doc = "Makes up rows of random values and sequences.",
    .options = options,
    .source = &source,
    .guarantees = "Each row comes once, also across a crash, and a row that is made again is the same but for its "
                  "dates and times.",
};
