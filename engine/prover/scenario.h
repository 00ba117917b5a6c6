#pragma once
/* Scenarios: made-up facts, run through the machine with no agent and no git. */

#include "engine/base/table.h"
#include "engine/workflow/workflow.h"

#define RFSM_SCENARIOS_SUFFIX ".test.yaml"

extern const RfsmField rfsm_scenarios_field;

typedef struct RfsmScenarioResult {
    const char *name, *file, *message, *reason;
    int64_t line;
    bool ok;
    RfsmTexts path;
} RfsmScenarioResult;

typedef struct RfsmUntakenRow {
    const char *row, *to, *when, *file;
    int64_t line;
} RfsmUntakenRow;

typedef struct RfsmScenarioReport {
    const char *workflow, *file;
    bool ok;
    int64_t rows;
    const RfsmScenarioResult *const *scenarios;
    const RfsmUntakenRow *const *untaken;
} RfsmScenarioReport;
typedef const RfsmScenarioReport *const *RfsmScenarioReports;
extern const RfsmField RFSM_TABLE(RfsmScenarioReport)[];

/* `documents` have been checked against that field: one file, then those that it includes. Fails if
 * the first names a state, a step or a fact that the workflow lacks. */
const RfsmScenarioReport *rfsm_scenarios_run(RfsmPool *pool, const RfsmWorkflow *workflow,
                                             const RfsmDocument *const *documents, RfsmError **err);
