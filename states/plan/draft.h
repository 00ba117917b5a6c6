#pragma once
/* A plan while it is being sealed: its inputs, and the parts that are decided in files of their
 * own. For states/plan only. */

#include "engine/workflow/workflow.h"
#include "states/plan/basis.h"
#include "states/plan/plan.h"

typedef struct RfsmDraft {
    const RfsmRequest *request;
    cJSON *order;       /* as states/plan/order.h gives it */
    const cJSON *front; /* its front matter */
    cJSON *policy, *rules, *defaults;
    RfsmBasis *basis;
    RfsmWorkflow *workflow;
    cJSON *plan;
} RfsmDraft;

/* Puts `budget`, and then `setup` and `tests`, whose time limits depend on it. */
void rfsm_draft_budget(RfsmDraft *draft);

/* Puts `sandbox`, `container` and `forges`: what the policy says of this machine. */
void rfsm_draft_machine(cJSON *plan, const cJSON *policy);

/* Puts `writer`, `reviewer` and `agents`. */
bool rfsm_draft_agents(RfsmDraft *draft, RfsmError **err);

/* Refuses a plan with a secret in any of its parts. */
bool rfsm_draft_check_secrets(const cJSON *plan, RfsmError **err);
