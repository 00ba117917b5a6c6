#pragma once
/* Scenarios: made-up facts, run through the machine with no agent and no git. */

#include "engine/workflow/workflow.h"

#define RFSM_SCENARIOS_SUFFIX ".test.yaml"

extern const RfsmField rfsm_scenarios_field;

/* `documents` have been checked against that field: one file, then those that it includes. Gives
 * {"ok", "scenarios": [{"name", "ok", "message", "file", "line", "path", "reason"}], "rows",
 * "untaken": [{"row", "to", "when", "file", "line"}]}. Fails if the first file names a state, a
 * step or a fact that the workflow lacks. */
cJSON *rfsm_scenarios_run(const RfsmWorkflow *workflow, const GPtrArray *documents,
                          RfsmError **err);
