#pragma once
/* A plan while it is being sealed: its inputs, and the parts that are decided in files of their
 * own. For states/plan only. */

#include "engine/workflow/workflow.h"
#include "states/plan/basis.h"
#include "states/plan/order.h"
#include "states/plan/plan.h"

typedef struct RfsmDraft {
    RfsmPool *pool; /* has all the rest but `request` */
    const RfsmRequest *request;
    const RfsmParsedOrder *parsed;
    const RfsmPolicy *policy;
    RfsmRules *rules;
    RfsmBasis *basis;
    const RfsmBase *named_base; /* or NULL */
    RfsmWorkflow *workflow;
    RfsmPlan plan;
} RfsmDraft;

/* Adds a line for the card. */
#define RFSM_DRAFT_NOTICE(draft, ...) RFSM_NOTICE((draft)->pool, (draft)->plan.notices, __VA_ARGS__)

bool rfsm_draft_check_rounds(const RfsmRequest *request, RfsmError **err);

/* Sets `workflow`, once there are `rules`. */
bool rfsm_draft_read_workflow(RfsmDraft *draft, RfsmCatalog catalog, RfsmError **err);

/* Puts all that the rules and the workflow decide, but for the agents. */
void rfsm_draft_rules(RfsmDraft *draft);

/* A part of that. Puts `budget`, and then `setup` and `tests`, whose time limits depend on it. */
void rfsm_draft_budget(RfsmDraft *draft);

/* Adds notices where the user may count on files that the run will not find. The plan must have
 * its order, commands, scope, project and base. */
void rfsm_draft_omissions(RfsmDraft *draft);

/* Puts `writer`, `reviewer`, `agents` and `fallbacks`. */
bool rfsm_draft_agents(RfsmDraft *draft, RfsmError **err);

/* Puts `holdout`. The plan must have its commands, project and places. */
bool rfsm_draft_holdout(RfsmDraft *draft, RfsmError **err);

/* Refuses a secret in what a person has typed, by its line. */
bool rfsm_draft_refuse_secrets(const char *text, const char *name, RfsmTexts allowed,
                               RfsmError **err);

/* Refuses a plan with a secret in any of its parts. */
bool rfsm_draft_check_secrets(const RfsmPlan *plan, RfsmError **err);
