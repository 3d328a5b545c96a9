/* cmocka with the headers that it needs first, and assertions on Weir's errors. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "weir/error.h"

/* Fails the test, showing the error's message, unless status is WEIR_OK. */
#define assert_ok(status, err) unit_expect_ok(status, err, __FILE__, __LINE__)
#define assert_contains(text, part) unit_expect_contains(text, part, __FILE__, __LINE__)

void unit_expect_ok(weir_status status, const weir_error *err, const char *file, int line);
void unit_expect_contains(const char *text, const char *part, const char *file, int line);
/* A seeded generator for property tests. */
uint64_t unit_random(uint64_t *state);

#endif
