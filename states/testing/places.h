#pragma once
/* Checking the lines that a reviewer cites. */

#include "engine/run/call.h"
#include "states/record/plan.h"

/* Makes a pass unknown if its evidence names lines of the project's files, and neither `tree` nor
 * the base has any of them. */
bool rfsm_places_check(RfsmCall *call, const char *tree, RfsmJudgement *judged, RfsmError **err);
