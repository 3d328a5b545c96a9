/* What the fuzz targets share. Each defines LLVMFuzzerTestOneInput and fuzz_make_seeds. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <assert.h>

#include "weir/memory.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Calls fuzz_add_seed for inputs that are sound, from which the fuzzer strays. */
void fuzz_make_seeds(void);
/* Writes it to the corpus, which is the last argument. */
void fuzz_add_seed(weir_bytes input);
/* Calls use with the contents of each fixture that fits the pattern. */
void fuzz_read_files(const char *pattern, void (*use)(weir_bytes contents));
/* The same for sealed ones, without the seal. */
void fuzz_read_fixtures(const char *pattern, void (*use)(weir_bytes contents));
/* Reads a plan as a TaskManager does. False if that refuses it. */
bool fuzz_plan(weir_bytes encoded);

#endif
