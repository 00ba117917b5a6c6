#pragma once
/* A plan that was sealed elsewhere or earlier, under the policy that this machine has now. */

#include "adapters/git/project.h"
#include "engine/workflow/action.h"

/* `plan` as this machine's steps see it: with its repository, its sandbox and its agents' programs.
 * What was approved is never changed, so a plan that asks for more than the policy allows, or was
 * promised more than it gives, is refused. */
cJSON *rfsm_plan_localise(const cJSON *plan, const RfsmProject *project, RfsmCatalog catalog,
                          RfsmError **err);

/* An earlier run's `plan`, for a new run that has yet to be approved: the user's floor, ceilings,
 * protected paths, sandbox and agents are today's. */
cJSON *rfsm_plan_renew(const cJSON *plan, RfsmCatalog catalog, RfsmError **err);
