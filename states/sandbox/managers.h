#pragma once
/* Where package managers fetch from. rfsm has no list: each is given a small package to fetch, in a
 * sandbox with no project and no credentials, and what it reaches is kept for a week. */

#include "adapters/network/passage.h"
#include "states/record/plan.h"

/* Has the passage ask, before it refuses a host, those that the plan's project uses or that
 * `programs` names. Both must outlive it. */
void rfsm_managers_offer(RfsmPassage *passage, const RfsmPlan *plan, const char *programs);

/* Adds hosts to those that the names in a folder list. */
void rfsm_managers_keep(const char *folder, RfsmTexts hosts);
