#pragma once
/* Test drivers: the files that decide what a test command really runs. */

#include "states/record/plan.h"

/* The drivers of a plan's `tests`. */
RfsmTexts rfsm_drivers_of(RfsmPool *pool, const RfsmPlan *plan);

bool rfsm_drivers_match(RfsmTexts drivers, const char *path);
