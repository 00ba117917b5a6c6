#pragma once
/* Checking what a reviewer cites. */

#include "engine/run/call.h"
#include "states/record/plan.h"

/* Sets *names to the tests that pass on the last candidate, with those that also pass on the base
 * last. */
bool rfsm_backing_list(RfsmCall *call, RfsmTexts *names, RfsmError **err);

/* Gives each criterion its `backing`, and in `tests` those that give it. One that was passed on the
 * word of a test which did not run and pass, or of lines that do not exist, becomes unknown. It may
 * run the candidate's tests on the base's code. */
bool rfsm_backing_check(RfsmCall *call, RfsmVerdictNote *verdict, RfsmError **err);
