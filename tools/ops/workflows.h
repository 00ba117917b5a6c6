#pragma once
/* What authors of workflows ask for. A `name` is a name or a path; NULL is the workflow that a run
 * in the working folder would use. Nothing here starts anything. */

#include "engine/workflow/workflow.h"

/* The faults of engine/prover/check.h. A file that does not load has one, with the code `invalid`
 * or `limit`. Fails only if there is nothing to check. */
cJSON *rfsm_workflows_check(const char *name, RfsmError **err);

/* [{"name", "origin", "file", "description", "hidden", "error"}] in the order of lookup. `origin`
 * is `repository`, `user` or `built-in`; `hidden` says that an earlier one has the same name. */
cJSON *rfsm_workflows_list(void);

/* The workflow as one file that would load to the same thing. */
cJSON *rfsm_workflows_flatten(const RfsmWorkflow *workflow);

/* [{"name", "summary", "writes", "evidence", "floor", "parameters", "facts"}]. The last two are
 * lists of {"name", "type", "required", "doc"}. */
cJSON *rfsm_workflows_actions(RfsmError **err);
