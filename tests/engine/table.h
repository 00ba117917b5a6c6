#pragma once
/* Runs a table as one cmocka test for each row. Every row starts with its name. */

#include <glib.h>

#include "tests/unit.h"

#define RUN_TABLE(rows, function)                                                                  \
    run_table(#rows, rows, G_N_ELEMENTS(rows), sizeof((rows)[0]), function)

static inline int run_table(const char *title, const void *rows, size_t count, size_t size,
                            CMUnitTestFunction function)
{
    g_autofree struct CMUnitTest *tests = g_new0(struct CMUnitTest, count);
    for (size_t i = 0; i < count; i++) {
        const char *const *row = (const void *)((const char *)rows + i * size);
        tests[i] =
            (struct CMUnitTest){.name = *row, .test_func = function, .initial_state = (void *)row};
    }
    return _cmocka_run_group_tests(title, tests, count, NULL, NULL);
}
