#pragma once
/* Finding files of scenarios, and running them. */

#include "engine/prover/scenario.h"

/* A report for each of `names`: a file of scenarios, or a workflow that has one beside it. None
 * means all of the repository's. */
RfsmScenarioReports rfsm_scenarios_test(RfsmPool *pool, RfsmTexts names, RfsmError **err);
