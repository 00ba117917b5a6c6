#pragma once
/* The agents that take over from a plan's own. */

#include "states/plan/policy.h"

/* Sets the plan's `fallbacks` to those that its agents name, as `policy` has them. A fallback's own
 * are not followed. */
bool rfsm_fallbacks_seal(RfsmPool *pool, RfsmPlan *plan, const RfsmPolicy *policy, RfsmError **err);
