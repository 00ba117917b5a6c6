#pragma once
/* The prover: every path of a workflow, over every value that its facts can take and every number
 * of rounds. It never passes a workflow that can break a rule or run for ever. */

#include "engine/workflow/workflow.h"

/* The list of faults, empty if there is none: {"code", "message", "hint", "file", "line", "path"}.
 * `path` is the shortest list of states that leads to the fault. To take it, a run needs "rounds"
 * and "trace": for each state {"state", "facts": [{"step", "fact", "value"}]}, where `step` counts
 * from 0. An unsealed workflow has no file of its own, so rows that it never takes are no fault. */
cJSON *rfsm_check(const RfsmWorkflow *workflow);

/* Fails with the first fault, as RFSM_ERROR_INVALID. */
bool rfsm_check_require(const RfsmWorkflow *workflow, RfsmError **err);
