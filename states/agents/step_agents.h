#pragma once
/* Which agent a step calls, and all that a plan can call. */

#include "states/record/plan.h"

/* The agent of a step with these parameters, with the step's own model and effort. */
const RfsmAgent *rfsm_step_agent(RfsmPool *pool, const RfsmPlan *plan, const cJSON *params,
                                 bool writes, RfsmError **err);

typedef struct RfsmStepAgent {
    const RfsmAgent *agent;
    bool writes;
    bool spare; /* each step that calls it has another agent to turn to */
} RfsmStepAgent;

/* Each distinct pair once, with the fallbacks. NULL is a failure. */
const RfsmStepAgent *const *rfsm_step_agents(RfsmPool *pool, const RfsmPlan *plan,
                                             const RfsmWorkflow *workflow, RfsmError **err);
