#pragma once
/* Which agent a step calls, and all that a plan can call. */

#include "engine/workflow/workflow.h"

/* The agent of a step with these parameters, with the step's own model and effort. */
cJSON *rfsm_step_agent(const cJSON *plan, const cJSON *params, bool writes, RfsmError **err);

/* A list of {agent, writes}, with each distinct pair once. */
cJSON *rfsm_step_agents(const cJSON *plan, const RfsmWorkflow *workflow, RfsmError **err);
