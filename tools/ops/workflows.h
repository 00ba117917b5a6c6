#pragma once
/* What authors of workflows ask for. A `name` is a name or a path; NULL is the workflow that a run
 * in the working folder would use. Nothing here starts anything. */

#include "tools/view/workflows.h"

/* Every action that a workflow may use. */
RfsmCatalog rfsm_workflows_actions(void);

/* Loads a workflow under the user's floor. Never runs the checker. */
RfsmWorkflow *rfsm_workflows_open(const char *name, RfsmError **err);

/* A file that does not load has one fault, with the code `invalid` or `limit`. Fails only if there
 * is nothing to check. */
RfsmFaults rfsm_workflows_check(RfsmPool *pool, const char *name, RfsmError **err);

/* In the order of lookup. */
RfsmListedWorkflows rfsm_workflows_list(RfsmPool *pool);

/* The workflow as one file that would load to the same thing. */
cJSON *rfsm_workflows_flatten(const RfsmWorkflow *workflow);
