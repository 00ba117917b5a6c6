#pragma once
/* One run of all of a plan's `tests` on one tree. It lasts as long as the call. */

#include "states/commands/series.h"

typedef struct RfsmOutcome {
    bool ok;
    const RfsmTestReport *report; /* NULL if no runner told of its tests */
    const RfsmCommandNote
        *note; /* that of set-up, if that failed; NULL if an earlier run kept it */
    GHashTable *by_name;
} RfsmOutcome;

/* An outcome for each command. */
typedef const RfsmOutcome *const *RfsmSuite;

/* `attempt` counts this step's runs on that tree, from 0. */
RfsmSuite rfsm_suite_run(RfsmCall *call, RfsmPurpose purpose, const char *tree, int attempt,
                         RfsmError **err);

/* The last that any step has made on `tree`, or RFSM_EMPTY. */
RfsmSuite rfsm_suite_recall(RfsmCall *call, const char *tree, RfsmError **err);

/* That of the base. One that has passed is kept for the project's later runs, which take it unless
 * they want it `fresh`. One that is red gives a notice. */
RfsmSuite rfsm_suite_of_base(RfsmCall *call, bool fresh, RfsmError **err);

RfsmTestStatus rfsm_suite_status(const RfsmPlan *plan, RfsmSuite suite);

/* Whether set-up let it start. */
bool rfsm_suite_has_run(RfsmSuite suite);

RfsmTestCases rfsm_outcome_cases(const RfsmOutcome *outcome);
const RfsmTestCase *rfsm_outcome_find(const RfsmOutcome *outcome, const char *name);

/* Whether it has a test of that name with that result. */
bool rfsm_outcome_has(const RfsmOutcome *outcome, const char *name, RfsmTestResult result);

/* Whether it has a test, and not only files that failed to load. */
bool rfsm_outcome_names_tests(const RfsmOutcome *outcome);

/* Whether it is required, and a program that it names could not start. */
bool rfsm_outcome_is_unstarted(const RfsmOutcome *outcome);
