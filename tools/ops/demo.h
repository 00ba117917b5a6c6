#pragma once
/* The demo's project, order and scripted agents. */

#include "states/record/plan.h"

/* Lays them out in a new scratch folder, and gives the plan of the demo's run. */
RfsmPlan *rfsm_demo_plan(RfsmPool *pool, RfsmError **err);
