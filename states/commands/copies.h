#pragma once
/* The `copy:` files: ignored files of the user's, such as .env, that only tests get to see. */

#include "states/record/plan.h"

/* Copies the untracked files that the plan's `copy` matches from the user's folder into `checkout`,
 * and adds to `values`. It replaces no file there and follows no link. */
bool rfsm_copies_place(const RfsmPlan *plan, const char *checkout, RfsmSecretValues *values,
                       RfsmError **err);
