#pragma once
/* What a run calls its branch and its commit. */

#include "states/record/plan.h"

/* The plan's templates, or the usual ones, filled in. They must have passed the check below. */
const char *rfsm_naming_branch(RfsmPool *pool, const RfsmPlan *plan, const char *run);
const char *rfsm_naming_subject(RfsmPool *pool, const RfsmPlan *plan, const char *run);

/* Refuses an unknown placeholder, an empty subject, and what cannot be a branch's name. */
bool rfsm_naming_check(const RfsmPlan *plan, RfsmError **err);
