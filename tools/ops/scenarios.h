#pragma once
/* Finding files of scenarios, and running them. */

#include "engine/base/json.h"

/* For each of `names`, the report of engine/prover/scenario.h with "workflow" and "file". Each is a
 * file of scenarios, or a workflow that has one beside it. None means all of the repository's. */
cJSON *rfsm_scenarios_test(const char *const *names, RfsmError **err);
