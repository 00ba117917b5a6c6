#pragma once
/* The demo's project, order and scripted agents. */

#include "engine/base/json.h"

/* Lays them out in a new scratch folder, and gives the plan of the demo's run. */
cJSON *rfsm_demo_plan(RfsmError **err);
