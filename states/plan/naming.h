#pragma once
/* What a run calls its branch and its commit. */

#include "states/record/plan.h"

/* `style` under the user's `own`, and both under the order's `branch`. NULL if none says anything.
 */
const RfsmCommitStyle *rfsm_naming_style(RfsmPool *pool, RfsmCommitStyle style,
                                         const RfsmCommitStyle *own, const char *branch);

/* The plan's templates, or the usual ones, filled in. They must have passed the check below. */
const char *rfsm_naming_branch(RfsmPool *pool, const RfsmPlan *plan, const char *run);
const char *rfsm_naming_subject(RfsmPool *pool, const RfsmPlan *plan, const char *run);

/* Refuses an unknown placeholder, an empty subject, and what cannot be a branch's name. */
bool rfsm_naming_check(const RfsmPlan *plan, RfsmError **err);
