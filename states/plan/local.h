#pragma once
/* A plan that was sealed elsewhere or earlier, under the policy that this machine has now.
 * Each result is a copy that points into no argument. */

#include "engine/workflow/action.h"
#include "states/record/plan.h"

/* `plan` as this machine's steps see it: with its repository, its sandbox and its agents' programs.
 * What was approved is never changed, so a plan that asks for more than the policy allows, or was
 * promised more than it gives, is refused. */
RfsmPlan *rfsm_plan_localise(RfsmPool *pool, const RfsmPlan *plan, const RfsmProject *project,
                             RfsmCatalog catalog, RfsmError **err);

/* An earlier run's `plan`, for a new run that has yet to be approved: the user's floor, ceilings,
 * protected paths, sandbox and agents are today's. */
RfsmPlan *rfsm_plan_renew(RfsmPool *pool, const RfsmPlan *plan, RfsmCatalog catalog,
                          RfsmError **err);
