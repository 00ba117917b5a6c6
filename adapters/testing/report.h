#pragma once
/* What became of each test in one run of a command. */

#include "engine/base/table.h"

/* From worst to best. A test that was expected to fail, and did, is skipped. */
typedef enum RfsmTestResult {
    RFSM_TEST_FAILED,
    RFSM_TEST_SKIPPED,
    RFSM_TEST_PASSED
} RfsmTestResult;
extern const char *const rfsm_test_result_names[];

/* The table in report.c says what each member means. */
typedef struct RfsmTestCase {
    const char *name, *family, *file;
    RfsmTestResult result;
    bool whole;
    const char *output;
} RfsmTestCase;
typedef const RfsmTestCase *const *RfsmTestCases;

typedef struct RfsmTestReport {
    RfsmTestCases cases;
    const char *problem;
} RfsmTestReport;

extern const RfsmField RFSM_TABLE(RfsmTestCase)[], RFSM_TABLE(RfsmTestReport)[];

/* The last word of a name, on which all formats agree. It points into `name`. */
const char *rfsm_test_last_word(const char *name);
