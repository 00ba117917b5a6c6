#pragma once
/* Checking the lines that a reviewer cites. */

#include "states/record/plan.h"

/* Those of `tree` and of the plan's base. They last as long as the pool. */
typedef struct RfsmPlaces RfsmPlaces;
RfsmPlaces *rfsm_places_open(RfsmPool *pool, const RfsmPlan *plan, const char *tree,
                             RfsmError **err);

/* Makes a pass unknown if its evidence names lines of the project's files, and neither tree has any
 * of them. The new evidence is the pool's. */
bool rfsm_places_check(RfsmPool *pool, RfsmPlaces *places, RfsmJudgement *judged, RfsmError **err);
