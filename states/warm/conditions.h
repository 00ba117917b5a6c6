#pragma once
/* What a kept environment rests on, but for the repository's files. */

#include "states/record/plan.h"

/* Whether set-up and tests run where rfsm can watch them, and knows all that they leave. Only then
 * is anything of theirs kept for later runs. */
bool rfsm_conditions_are_known(const RfsmPlan *plan);

/* A short digest of the plan's set-up, and of the tools and settings that it would find on this
 * machine. */
const char *rfsm_conditions_of_setup(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err);

/* One of all that the plan says about how its tests run. */
const char *rfsm_conditions_of_tests(RfsmPool *pool, const RfsmPlan *plan);
