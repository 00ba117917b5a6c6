#pragma once
/* The agents that take over from a plan's own. */

#include "states/plan/policy.h"

/* Sets the plan's `fallbacks` to those that its agents name, as `policy` has them. A fallback's own
 * are not followed. */
bool rfsm_fallbacks_seal(RfsmPool *pool, RfsmPlan *plan, const RfsmPolicy *policy, RfsmError **err);

/* For a plan that is already approved: fails if a fallback of `agent` (or NULL) would have a tool
 * that `role` denies to that. */
bool rfsm_fallbacks_check(const RfsmPlan *plan, const RfsmAgent *agent, RfsmRoleChoice role,
                          RfsmError **err);
