#pragma once
/* Whether agents can work on this machine, found out before a run starts and with no model call. */

#include "states/record/plan.h"

/* Fails, with the cause and the remedy, if one of the plan's agents is missing or logged out. */
bool rfsm_readiness_check(const RfsmPlan *plan, const RfsmAction *const *catalog, RfsmError **err);

typedef struct RfsmReadiness {
    const char *program, *version;
    const char *login; /* how it signs in */
    RfsmTexts passed;  /* the proxy and gateway variables that were seen inside */
} RfsmReadiness;

/* The same for one resolved agent, from inside the sandbox that `plan` (of which only `project` and
 * `sandbox` are read) would give it. */
RfsmReadiness *rfsm_readiness_examine(RfsmPool *pool, const RfsmPlan *plan, const RfsmAgent *agent,
                                      RfsmError **err);
