#pragma once
/* The rows of data/runners.yaml, which says what each member means. */

#include "engine/base/table.h"

typedef enum RfsmLineKind {
    RFSM_LINE_FAILED, /* the first three are those of RfsmTestResult */
    RFSM_LINE_SKIPPED,
    RFSM_LINE_PASSED,
    RFSM_LINE_SCOPE,
    RFSM_LINE_BEGIN,
    RFSM_LINE_START,
    RFSM_LINE_ABOUT,
    RFSM_LINE_LAST,
    RFSM_LINE_END,
    RFSM_LINE_BAD_END,
    RFSM_LINE_EMPTY,
    RFSM_LINE_TERSE,
    RFSM_LINE_CRASH,
    RFSM_LINE_FILE,
} RfsmLineKind;

typedef struct RfsmLineRule {
    RfsmLineKind is;
    const char *match, *scope;
    bool opens;
} RfsmLineRule;

typedef struct RfsmTestRunner {
    const char *key, *joint, *family, *beside;
    RfsmTexts reports, cues, leads;
    const RfsmLineRule *const *lines;
    bool announces, interleaves, concludes, weak;
} RfsmTestRunner;
typedef const RfsmTestRunner *const *RfsmTestRunners;

/* A map, by name. It lasts as long as the process. */
RfsmTestRunners rfsm_test_runners(void);
